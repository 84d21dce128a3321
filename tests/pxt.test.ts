import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findCollector } from '@outfall/collector-binary';
import { MAX_RESERVATIONS } from '@outfall/domain';
import { available } from '@outfall/testkit/parts';
import { scratchFolder } from '@outfall/testkit/server-process';
import pg from 'pg';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, pathOf, typesOf, useOutfall } from './fixtures/outfall.ts';
import { rebuild } from './fixtures/rebuild.ts';

const VALUE = 'sk-never-to-be-shown';

/** An organization, and a way to send it what the client would. A refusal's body is its text. */
async function tenantOf(outfall, ...workloads) {
  const uri = await outfall.organization(...workloads);
  const org = uri.slice('pxt://'.length);
  async function pxt(operation_type, fields, token = outfall.token) {
    const response = await fetch(`${outfall.url}/pxt`, {
      method: 'POST',
      headers: { 'x-api-key': token, 'content-type': 'application/json' },
      body: JSON.stringify({ operation_type, org, ...fields }),
    });
    const text = await response.text();
    expect(text).not.toContain(VALUE);
    return { status: response.status, body: response.ok ? JSON.parse(text) : text };
  }
  return {
    uri,
    pxt,
    set: (db, key, value = VALUE, token = undefined) => pxt('set_secret', { db, key, value }, token),
    keys: async (db) => (await pxt('list_all_secrets', { db })).body.secrets,
    async settled({ body: { receipt } }, token = undefined) {
      await outfall.settled();
      return (await pxt('get_receipts', { receipts: [receipt] }, token)).body.receipts[0];
    },
  };
}

describe('the protocol', () => {
  const outfall = useOutfall({ env: { OUTFALL_RATE_LIMIT: '20' } });

  test("a viewer and a sibling's token are refused, and recorded as on the native routes", async () => {
    const { uri, pxt, set, keys } = await tenantOf(outfall, 'orders', 'orders/web', 'billing');
    const viewer = await outfall.mint('viewer', uri);
    const sibling = await outfall.mint('admin', `${uri}:billing`);
    const { receipt } = (await pxt('restart_db', { db: 'orders' })).body;

    for (const [token, status] of [
      [viewer, 403],
      [sibling, 404],
    ]) {
      expect((await set('orders', 'A', VALUE, token)).status).toBe(status);
      expect((await set('unborn', 'A', VALUE, token)).status).toBe(status);
      expect((await pxt('stop_db', { db: 'orders' }, token)).status).toBe(status);
      expect((await pxt('restart_service', { db: 'orders', service_name: 'web' }, token)).status).toBe(
        status,
      );
    }
    for (const read of ['get_db', 'list_services', 'get_logs', 'list_all_secrets', 'get_receipts']) {
      expect((await pxt(read, { db: 'orders', receipts: [receipt] }, sibling)).status).toBe(404);
      expect((await pxt(read, { db: 'orders', receipts: [receipt] }, viewer)).status).toBe(200);
    }
    expect((await pxt('list_all_secrets', {}, sibling)).status).toBe(403);

    const denied = (await outfall.get(uri, '/events?type=access.denied')).items.reverse();
    const writes = ['database.secrets.save', 'database.secrets.save', 'database.stop', 'service.restart'];
    expect(denied.map(({ data }) => data.operation)).toEqual([...writes, ...writes]);
    expect(await keys()).toEqual([]);
  });

  test('a token has one rate limit for both protocols', async () => {
    const { uri, pxt } = await tenantOf(outfall);
    const token = await outfall.mint('viewer', uri);
    await eventually(async () => {
      await Promise.all(
        Array.from({ length: 25 }, () => outfall.request('GET', pathOf(uri), undefined, { token })),
      );
      expect((await pxt('list_dbs', {}, token)).body).toMatch(/^Too Many Requests : A token may make 20 /);
    });
  });

  test.for([
    ['set_secret', { key: 'OUTFALL_A', value: VALUE }, /^Unprocessable Content : OUTFALL_A .* reserved/],
    ['set_secret', { key: '__proto__', value: VALUE }, /^Bad Request : "key" cannot be __proto__/],
    ['set_secret', { key: 'A', value: [VALUE] }, /^Bad Request : "value"/],
    ['set_secret', { key: 'A', value: VALUE, db: '' }, /not a valid database name/],
    ['get_logs', { db: 'orders', limit: 10_001 }, /^Bad Request : "tail"/],
    ['restart_service', { db: 'orders', service_name: 'web', base_path: 'a' }, /"base_path" must be empty/],
    ['restart_db', { db: 'typo' }, /^Not Found : /],
    ['list_dbs', { org: null }, /names no organization/],
    ['prepare_update', { db: 'orders' }, /run "outfall db update"/],
    ['constructor', {}, /does not have this operation/],
  ])('%s refuses %j', async ([operation, fields, reason]) => {
    const { pxt } = await tenantOf(outfall, 'orders');
    expect((await pxt(operation, fields)).body).toMatch(reason);
  });

  test('an unknown token is refused, and a tenant may name no internal address', async () => {
    const { uri, pxt, set } = await tenantOf(outfall, 'orders');
    expect((await pxt('list_dbs', {}, 'unknown')).body).toMatch(/^Unauthorized : /);
    const admin = await outfall.mint('admin', uri);
    expect((await set('orders', 'OTEL_EXPORTER_OTLP_ENDPOINT', outfall.url, admin)).status).toBe(422);
  });

  test('a receipt keeps its outcome through later commands and a deletion', async () => {
    const { uri, pxt, settled } = await tenantOf(outfall, 'orders', 'orders/web');
    const own = await outfall.mint('admin', `${uri}:orders`);
    const stopped = await pxt('stop_db', { db: 'orders' }, own);
    expect(await settled(stopped, own)).toMatchObject({ outcome: 'OBSERVED', phase: 'STOPPED' });
    expect((await pxt('stop_db', { db: 'orders' })).body.receipt).toEqual(await settled(stopped));

    expect(await settled(await pxt('start_db', { db: 'orders' }))).toMatchObject({ phase: 'READY' });
    expect(await settled(await pxt('delete_service', { db: 'orders', service_name: 'web' }))).toMatchObject({
      phase: 'DELETED',
      service_name: 'web',
    });
    expect(await settled(await pxt('delete_db', { db: 'orders' }))).toMatchObject({ phase: 'DELETED' });
    expect(await settled(stopped)).toMatchObject({ outcome: 'OBSERVED', phase: 'STOPPED' });
  });

  test("a service's endpoint answers without a token", async () => {
    const { pxt } = await tenantOf(outfall, 'orders', 'orders/web');
    const [{ endpoint }] = (await pxt('list_services', { db: 'orders' })).body.instances;
    expect(endpoint).toBe(`${outfall.url}/pxt`);
    expect((await fetch(`${endpoint}/health`)).status).toBe(200);
  });

  describe('a secret on a database that does not exist yet', () => {
    test('goes to the next database of that name, and to no later one', async () => {
      const { uri, set, keys } = await tenantOf(outfall);
      const later = `${uri}:later`;
      await set('Later', 'A');
      const { position: before } = await outfall.save(uri, { SHARED: '1' });
      expect(await keys()).toEqual([
        { key: 'SHARED', db: null },
        { key: 'A', db: 'later' },
      ]);
      expect((await outfall.get(uri, '/dbs')).items).toEqual([]);
      expect((await outfall.request('PATCH', `${pathOf(later)}/secrets`, { set: { B: '' } })).status).toBe(
        404,
      );
      expect(typesOf((await outfall.get(uri, '/events?database=later')).items)).toEqual(['secrets.changed']);

      const { position: created } = await outfall.post(uri, '/dbs', { name: 'later' });
      expect((await outfall.pod(later)).env).toMatchObject({ A: VALUE, SHARED: '1' });
      expect(await outfall.workload(later)).toMatchObject({ pending: false, restarts: 0 });
      const history = await outfall.history(later);
      expect(typesOf(history).slice(0, 2)).toEqual(['secrets.changed', 'database.created']);
      expect(history[0].subject).toBe(later);
      expect((await outfall.get(later, `/secrets?at=${created}`)).items).toMatchObject([
        { key: 'A' },
        { key: 'SHARED' },
      ]);
      await expect(outfall.get(later, `/secrets?at=${before}`)).rejects.toThrow('did not exist yet');

      await outfall.call('DELETE', pathOf(later));
      await set('later', 'B');
      await outfall.post(uri, '/dbs', { name: 'later' });
      expect(await keys('later')).toEqual([
        { key: 'SHARED', db: null },
        { key: 'B', db: 'later' },
      ]);
      expect((await outfall.pod(later)).env.A).toBeUndefined();

      await set('waiting', 'C');
      expect(Object.values(await rebuild(outfall)).filter(Boolean)).toEqual([]);
    });

    test('is bounded, in size and in number', async () => {
      const { pxt, set } = await tenantOf(outfall);
      for (const key of 'ABCD') expect((await set('db0', key, 'x'.repeat(65_536))).status).toBe(200);
      expect((await set('db0', 'E')).body).toMatch(/at most 256 KiB/);

      await Promise.all(
        Array.from({ length: MAX_RESERVATIONS - 1 }, (_, index) => set(`db${index + 1}`, 'A')),
      );
      expect((await set('one-more', 'A')).body).toMatch(/at most 100 databases that do not exist yet/);
      expect((await set('db1', 'B')).status).toBe(200);
      await pxt('delete_secret', { db: 'db2', key: 'A' });
      expect((await set('one-more', 'A')).status).toBe(200);
    });

    test.skipIf(!available('postgres'))('is erased with its last key, or with its organization', async () => {
      const { uri, pxt, set } = await tenantOf(outfall);
      const client = new pg.Client(outfall.env.OUTFALL_DATABASE_URL);
      await client.connect();
      onTestFinished(() => client.end());
      const stored = async () =>
        (await client.query(`select from secret_values where key = 'UNBORN'`)).rowCount;

      await set('one', 'UNBORN', 'old');
      await set('one', 'UNBORN');
      await set('two', 'UNBORN');
      await set('two', 'UNBORN');
      expect(await stored()).toBe(3);
      expect((await outfall.get(uri, '/secrets/UNBORN/where')).setIn).toHaveLength(2);
      await pxt('delete_secret', { db: 'one', key: 'UNBORN' });
      expect(await stored()).toBe(1);
      await outfall.call('DELETE', pathOf(uri));
      expect(await stored()).toBe(0);
    });
  });
});

describe('while no worker runs', () => {
  const outfall = useOutfall();

  test('a receipt is pending, and superseded if a stop overtakes it', async () => {
    const { pxt, settled } = await tenantOf(outfall, 'orders');
    await outfall.stop();
    const api = await outfall.spawn(['api'], { OUTFALL_PORT: `${outfall.port}` });
    const restarted = await pxt('restart_db', { db: 'orders' });
    const stopped = await pxt('stop_db', { db: 'orders' });
    expect(restarted.body.receipt).toMatchObject({ phase: 'PENDING' });
    expect(restarted.body.receipt.outcome).toBeUndefined();
    expect((await pxt('get_db', { db: 'orders' })).body.report.current.state).toBe('STOPPING');

    await api.stop();
    await outfall.resume();
    expect(await settled(restarted)).toMatchObject({ outcome: 'SUPERSEDED' });
    expect(await settled(stopped)).toMatchObject({ outcome: 'OBSERVED' });
  }, 180_000);
});

describe.skipIf(!available('collector'))('when the collector does not come up', () => {
  const env = { OUTFALL_RUNTIME: 'process' };
  beforeAll(async () => {
    env.OUTFALL_COLLECTOR = join(await scratchFolder('collector'), 'collector');
    const script = `#!/bin/sh
      [ "$1" = validate ] && exit 0
      grep -q BROKEN "$(dirname "\${1#--config=file:}")/env.json" && exit 1
      exec "${await findCollector()}" "$@"`;
    await writeFile(env.OUTFALL_COLLECTOR, script, { mode: 0o700 });
  });
  const outfall = useOutfall({ env });

  test('the receipt fails although the rollback succeeds, and a retry gets a new one', async () => {
    const { uri, pxt, set, settled } = await tenantOf(outfall, 'orders');
    onTestFinished(() => outfall.call('DELETE', pathOf(uri)).then(() => outfall.settled()));
    await set('orders', 'BROKEN');
    const receipt = await settled(await pxt('restart_db', { db: 'orders' }));

    const { failure } = await outfall.workload(`${uri}:orders`);
    expect(receipt).toMatchObject({ phase: 'FAILED', error: { message: failure, retryable: false } });
    expect(receipt.outcome).toBeUndefined();
    expect((await pxt('get_db', { db: 'orders' })).body.report).toMatchObject({
      current: { state: 'FAILED' },
      receipt,
    });

    await pxt('delete_secret', { db: 'orders', key: 'BROKEN' });
    expect(await settled(await pxt('retry', { db: 'orders', service_name: null }))).toMatchObject({
      outcome: 'OBSERVED',
    });
  }, 120_000);
});
