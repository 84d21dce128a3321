import type { BackendTest, BackendView, Provider } from '@outfall/client';
import { BUILTIN_BACKEND } from '@outfall/domain';
import { flagOf } from '../input/backend-form.ts';
import { type Columns, table } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';

export const PROVIDER_COLUMNS: Columns<Provider> = {
  ID: ({ id }) => id,
  PROVIDER: ({ label }) => label,
  REGIONS: ({ regions }) => regions.map(({ id }) => id).join(', ') || '-',
  NEEDS: ({ regions, fields }) =>
    [
      ...(regions.length === 0 ? ['--endpoint'] : []),
      ...fields.map(({ id, optional }) => (optional ? `[${flagOf(id)}]` : flagOf(id))),
    ].join(' '),
};

export const TEST_COLUMNS: Columns<BackendTest['results'][number] & { backend: string }> = {
  BACKEND: ({ backend }) => backend,
  SIGNAL: ({ signal }) => signal,
  TARGET: ({ target }) => target,
  TIME: ({ durationMs }) => `${Math.round(durationMs)}ms`,
  OUTCOME: ({ outcome }) => paint(outcome === 'accepted' ? 'green' : 'red', outcome),
  DETAIL: ({ outcome, message }) => (outcome === 'accepted' ? '' : message),
};

const BACKEND_COLUMNS: Columns<BackendView> = {
  NAME: ({ name }) => name,
  STATE: ({ active }) => (active ? paint('green', 'active') : paint('yellow', 'inactive')),
  ENDPOINT: (backend) =>
    backend.name === BUILTIN_BACKEND ? 'built in' : sourced(backend, 'endpoint', backend.endpoint),
  PROTOCOL: (backend) =>
    backend.name === BUILTIN_BACKEND ? '-' : sourced(backend, 'protocol', backend.protocol),
  RATIO: (backend) => sourced(backend, 'samplingRatio', `${backend.samplingRatio}`),
  HEADERS: (backend) =>
    backend.headerNames.length > 0 ? sourced(backend, 'headers', backend.headerNames.join(', ')) : '',
};

export function backendLines(backends: readonly BackendView[]): Text[] {
  const remarks = backends.flatMap(remarksOn);
  return [...table(backends, BACKEND_COLUMNS), ...(remarks.length > 0 ? ['', ...remarks] : [])];
}

function sourced({ sources }: BackendView, setting: string, value: string | null): Text {
  const source = sources[setting];
  return [value ?? '-', source && source !== 'default' ? paint('dim', ` (${source})`) : ''];
}

/** The table has only the base URL, and a signal with its own endpoint goes somewhere else. */
function remarksOn({ name, problem, targets, sources }: BackendView): Text[] {
  const apart = Object.entries(targets).filter(([signal]) => sources[`${signal}Endpoint`]);
  return [
    ...(problem ? [paint('yellow', `${name} is inactive. ${problem}`)] : []),
    ...apart.map(([signal, target]) => `${name} sends ${signal} to ${target}.`),
  ];
}
