import { canonicalKey, DEFAULT_BACKEND, keysOfBackend } from '@outfall/domain';
import { sql } from 'kysely';
import { actorsNamed, type HistoryFilters } from './history-filters.ts';
import type { Path, Runs } from './history-runs.ts';
import type { ScopeIds } from './workloads.ts';

/** It hops from one to the next in the index, and so also finds those whose name has gone to another. */
const EVERY_ORGANIZATION = sql<string[]>`array(
  with recursive known (id) as (
    select min(organization_id) from events
    union all
    select (select min(organization_id) from events where organization_id > id) from known where id is not null
  ) select id from known where id is not null)`;

/** Each of these alone leads to every match, the likely narrowest first. The fleet may have none. */
export function pathsTo({ organizationId, databaseId }: ScopeIds, filters: HistoryFilters): Path[] {
  const { database, key, backend, actor, type } = filters;
  const organizations = organizationId === undefined ? EVERY_ORGANIZATION : [organizationId];
  const scopes = organizationId && databaseId ? [databaseId, organizationId] : undefined;
  const by = (column: Runs['column'], values: readonly string[]): Runs => ({
    within: ['organization_id', organizations],
    column,
    values,
  });

  const paths: Path[] = [];
  if (key ?? backend) {
    const keys = key ? [canonicalKey(key)] : keysOfBackend(backend ?? '');
    const others = [
      'outfall.secrets.erased.v1',
      ...(backend === DEFAULT_BACKEND ? ['outfall.project.updated.v1'] : []),
    ];
    paths.push([
      scopes ? { ...by('key', keys), within: ['scope_id', scopes] } : by('key', keys),
      by('type', others),
    ]);
  }
  if (scopes) paths.push([{ column: 'scope_id', values: scopes }]);
  if (database) paths.push([by('database', [database])]);
  if (type) paths.push([by('type', type)]);
  if (actor) paths.push([by('actor', actorsNamed(actor))]);

  if (organizationId !== undefined) {
    return paths.length > 0 ? paths : [[{ column: 'organization_id', values: [organizationId] }]];
  }
  return paths.map((path) => [...path, { column: 'organization_id' }]);
}
