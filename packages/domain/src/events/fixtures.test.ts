import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { evolve } from '../organization/evolve.ts';
import { INITIAL_STATE } from '../organization/state.ts';
import { evolveStatus } from '../workloads/status.ts';
import { CHANGE_SCHEMAS } from './changes.ts';
import { EFFECT_SCHEMAS } from './effects.ts';
import { eventSchema, isEffect } from './event.ts';

// Logs hold events like these for good. Add a line for a new type, and never edit one to make a test pass.
const STORED = readFileSync(new URL('fixtures/events.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

const before = (type) =>
  STORED.slice(
    0,
    STORED.findIndex((event) => event.type === `outfall.${type}.v1`),
  );

test('every type of event has a stored example', () => {
  const stored = new Set(STORED.map(({ type }) => type));

  expect(Object.keys({ ...CHANGE_SCHEMAS, ...EFFECT_SCHEMAS }).filter((type) => !stored.has(type))).toEqual(
    [],
  );
});

test.each(STORED)('$type fits its schema, which still has all its fields', (event) => {
  expect(eventSchema.parse(event)).toEqual(event);
});

test('the stored commands still add up to the same state', () => {
  const stateOf = (events) =>
    events
      .filter(({ stream }) => stream.startsWith('org-'))
      .reduce((state, event) => evolve(state, event, event.streamversion), INITIAL_STATE);

  const { organization, tokens } = stateOf(before('database.started'));

  expect(organization).toMatchObject({ name: 'acme', plan: 'pro' });
  expect([...tokens.values()]).toMatchObject([{ name: 'deploy', role: 'admin', database: 'orders' }]);
  const { secrets, workloads } = organization.databases.get('orders');
  expect(Object.fromEntries(secrets)).toEqual({
    API_KEY: { version: 6 },
    OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO: { version: 6, setting: 'https://tempo.example.com', confined: true },
  });
  expect(workloads).toMatchObject([
    { state: 'stopped' },
    { service: 'web', state: 'running', project: { protocol: 'grpc' } },
  ]);
  expect(stateOf(STORED)).toMatchObject({ deleted: true });
});

test('the stored effects still add up to the same status', () => {
  const status = before('workload.withdrawn')
    .filter(isEffect)
    .reduce((status, event) => evolveStatus(status, event), undefined);

  expect(status).toMatchObject({
    target: { revision: 'a71f5e0c92d8b346' },
    attempt: { number: 3, action: 'rollback', outcome: 'completed' },
    running: '3c9e1b7d04a2f658',
    restarts: 1,
  });
});
