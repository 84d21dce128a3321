import { PREFIXES } from '@outfall/api';
import { code, fieldsOf, page, type Shape, table } from './markdown.ts';

interface Operation {
  readonly summary: string;
  readonly description?: string;
  readonly parameters?: readonly { name: string; in: string; required?: boolean }[];
  readonly requestBody?: { content: Record<string, { schema: Shape }> };
}

export interface OpenApi {
  readonly paths: Record<string, Record<string, Operation>>;
}

/** Longest first, since each begins with the next. */
const SHORTHANDS = Object.entries({
  SERVICE: PREFIXES.service,
  DB: PREFIXES.database,
  ORG: PREFIXES.organization,
}).map(([name, prefix]) => [name, prefix.replace(/:(\w+)/g, '{$1}')] as const);

/** A route that is mounted on several scopes gets one row. */
export function routesPage({ paths }: OpenApi): string {
  const rows = new Map<string, { routes: string[]; cells: string[] }>();
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(operations)) {
      const role = /role (`\w+`)/.exec(operation.description ?? '')?.[1] ?? '';
      const cells = [operation.summary, role, inputsOf(operation)];
      const row = rows.getOrInsert(cells.join(), { routes: [], cells });
      row.routes.push(code(`${method.toUpperCase()} ${shortened(path)}`));
    }
  }
  return page(
    'HTTP routes',
    '[The HTTP API](../api.md) has the rules that they share, and a server has every schema at `/openapi.json`. A field that ends in `?` is optional.',
    table(
      ['Shorthand', 'Path'],
      SHORTHANDS.toReversed().map((pair) => pair.map(code)),
    ),
    table(
      ['Route', 'Does', 'Least role', 'Takes'],
      [...rows.values()].map(({ routes, cells }) => [routes.join('<br>'), ...cells]),
    ),
  );
}

function shortened(path: string): string {
  const [name = '', prefix = ''] = SHORTHANDS.find(([, start]) => path.startsWith(start)) ?? [];
  return name + path.slice(prefix.length);
}

function inputsOf({ parameters = [], requestBody }: Operation): string {
  const query = parameters
    .filter((one) => one.in === 'query')
    .map((one) => one.name + (one.required ? '' : '?'));
  const body = fieldsOf(requestBody?.content['application/json']?.schema ?? {}).map(([name]) => name);
  return Object.entries({ Query: query, Body: body })
    .filter(([, names]) => names.length > 0)
    .map(([where, names]) => `${where}: ${names.map(code).join(' ')}`)
    .join('<br>');
}
