import { expect, test } from 'vitest';
import { OPERATOR } from '../access/caller.ts';
import { parseAllowList } from '../backends/addresses.ts';
import { evolve } from '../organization/evolve.ts';
import { createDatabase, createOrganization, deleteWorkload } from '../organization/lifecycle.ts';
import { fromSnapshot, toSnapshot } from '../organization/snapshot.ts';
import { INITIAL_STATE } from '../organization/state.ts';
import { addWebhook, webhooksWithin } from './commands.ts';
import { readWebhookDestination } from './destination.ts';

const allow = parseAllowList('hooks.internal');
const tenant = { caller: { actor: 'token:a', role: 'admin', scope: { organization: 'acme' } }, allow };

test.for([
  [
    ' HTTPS://Hooks.Example.com:443/A?b=C\r\n',
    'https://hooks.example.com/A?b=C',
    'https://hooks.example.com',
  ],
  ['https://ann:p@ss@example.com:8443', 'https://ann:p%40ss@example.com:8443/', 'https://example.com:8443'],
  ['http://hooks.internal/x', 'http://hooks.internal/x', 'http://hooks.internal'],
])('reads %j', ([typed, href, origin]) => {
  const { url, ...shown } = readWebhookDestination(typed, tenant);
  expect([url.reveal(), shown]).toEqual([href, { origin }]);
});

test.for([
  ['example.com/hush', 'must start with https://'],
  ['ftp://example.com/hush', 'must start with https://'],
  ['https:///hush.example.com', 'and then a host'],
  ['https://example.com/hush hush', 'no spaces'],
  ['https://example.com/hush\r\nx: y', 'no spaces'],
  ['https://example.com/<hush>', 'placeholder'],
  ['https://example.com/#hush', 'fragment'],
  ['https://example.com/100%hush', 'broken escape'],
  ['https://ann:hush/@example.com', 'write / as %2F'],
  [`https://example.com/${'hush'.repeat(512)}`, 'at most 2048'],
  ['http://10.0.0.1/hush', 'private'],
  ['http://tempo.monitoring/hush', 'cluster-internal'],
])('refuses case %# without quoting it', ([typed, cause]) => {
  expect(() => readWebhookDestination(typed, tenant)).toThrow(cause);
  expect(() => readWebhookDestination(typed, tenant)).not.toThrow('hush');
});

test("the operator's public name stays guarded, and only a plainly internal one does not", () => {
  const internal = (url) => readWebhookDestination(url, { caller: OPERATOR, allow }).internal;
  expect([internal('https://example.com'), internal('http://audit.monitoring')]).toEqual([undefined, true]);
});

test('webhooks survive a snapshot, and a namesake of their database inherits none', () => {
  const [org, db] = [{ organization: 'acme' }, { organization: 'acme', database: 'orders' }];
  const webhook = (id) => ({ id, origin: 'https://example.com', filters: {} });
  const after = (initial, ...commands) =>
    commands.reduce((state, decide) => evolve(state, decide(state), 1), initial);
  const added = after(
    INITIAL_STATE,
    (state) => createOrganization(state, 'o', { name: 'acme' }),
    (state) => createDatabase(state, db, { databaseId: 'd1', workloadId: 'w1' }),
    (state) => addWebhook(state, org, webhook('a')),
    (state) => addWebhook(state, db, webhook('b')),
  );
  const loaded = fromSnapshot(JSON.parse(JSON.stringify(toSnapshot(added))));
  expect(webhooksWithin(loaded, db)).toMatchObject([{ id: 'b' }]);

  const recreated = after(
    loaded,
    (state) => deleteWorkload(state, db),
    (state) => createDatabase(state, db, { databaseId: 'd2', workloadId: 'w2' }),
  );
  expect(webhooksWithin(recreated, org)).toMatchObject([{ id: 'a' }]);
});
