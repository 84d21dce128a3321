import { expect, test } from 'vitest';
import {
  addBackendEdit,
  credentialKeys,
  hasOwnEndpoint,
  removeBackendEdit,
  resolveBackends,
} from './index.ts';
import { backendOf, confinedLayer, full, layer } from './layer.fixture.ts';

const OLD = 'https://old.example.com';
const NEW = 'https://new.example.com';
const organization = layer({
  ENDPOINT__X: OLD,
  HEADERS__X: 'k=old',
  LOGS_ENDPOINT__X: `${OLD}/in`,
  METRICS_HEADERS__X: 'k=older',
  RATIO__X: '0.5',
  ENDPOINT__Y: OLD,
});
const keys = { [full('ENDPOINT__X')]: NEW };
const applied = (scope, { set, unset }) =>
  new Map([...[...scope].filter(([key]) => !unset.includes(key)), ...confinedLayer(set)]);

test('adding under a name in use replaces all its keys', () => {
  expect(addBackendEdit({ organization }, 'x', keys)).toEqual({
    set: keys,
    unset: ['HEADERS__X', 'LOGS_ENDPOINT__X', 'METRICS_HEADERS__X', 'RATIO__X'].map(full),
  });
});

test('adding in a database leaves no inherited credential or endpoint in play', () => {
  const database = layer({ HEADERS__X: 'k=own', TRACES_HEADERS__X: 'k=own' });
  const edit = addBackendEdit({ organization, database }, 'X', keys);
  const backend = backendOf({ organization, database: applied(database, edit) });
  expect(Object.values(backend.routes).map(({ target }) => new URL(target).origin)).toEqual([NEW, NEW, NEW]);
  expect(credentialKeys([backend])).toEqual([]);
  expect(backend.samplingRatio).toBe(0.5);
  expect(Object.keys(edit.set).at(-1)).toBe(full('ENDPOINT__X'));
});

test('removing an inherited backend switches off each of its endpoints, and no other backend', () => {
  const database = layer({ TRACES_ENDPOINT__X: NEW, HEADERS__X: 'k=own' });
  const after = applied(database, removeBackendEdit({ organization, database }, 'X'));
  const active = resolveBackends({ organization, database: after }).filter(({ active }) => active);
  expect(active.map(({ name }) => name)).toEqual(['CLOUDWATCH', 'Y']);
  expect([...after.keys()]).toEqual(['ENDPOINT__X', 'LOGS_ENDPOINT__X'].map(full));
});

test('removing default keeps the ratio that all backends share', () => {
  expect(removeBackendEdit({ organization: layer({ ENDPOINT: OLD, RATIO: '1' }) }, 'default')).toEqual({
    set: {},
    unset: [full('ENDPOINT')],
  });
});

test("an edit that the project file's default would outrank is refused", () => {
  const layers = { organization, database: new Map(), project: { endpoint: OLD } };
  expect(() => removeBackendEdit(layers, 'default')).toThrow('outfall db update');
  expect(() => addBackendEdit(layers, 'default', { [full('ENDPOINT')]: NEW })).toThrow('outfall db update');
});

test('a backend that is not there, or is built in, cannot be removed', () => {
  expect(() => removeBackendEdit({ organization }, 'Z')).toThrow('There is no backend Z');
  expect(() => removeBackendEdit({ organization }, 'CLOUDWATCH')).toThrow('always on');
});

test('only a database with an endpoint of its own goes on sending without the organization', () => {
  expect(hasOwnEndpoint({ organization, database: layer({ LOGS_ENDPOINT__X: NEW }) }, 'X')).toBe(true);
  expect(hasOwnEndpoint({ organization, database: layer({ RATIO__X: '1', ENDPOINT__X: '' }) }, 'X')).toBe(
    false,
  );
});
