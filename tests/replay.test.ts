import { randomBytes } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Secret } from '@outfall/domain';
import { connectServer } from '@outfall/postgres';
import { rebuildProjections } from '@outfall/projections';
import { readTopic, sharedBrokers, withAdmin } from '@outfall/testkit/kafka';
import { available } from '@outfall/testkit/parts';
import pg from 'pg';
import { pino } from 'pino';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually, Outfall, pathOf, typesOf, useOutfall } from './fixtures/outfall.ts';
import { rebuild } from './fixtures/rebuild.ts';

const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO';
const HEADERS = 'OTEL_EXPORTER_OTLP_HEADERS__TEMPO';
const NO_DIFFERENCES = { key_versions: 0, workloads: 0, rollouts: 0 };

async function query(outfall, text, values) {
  const client = new pg.Client(outfall.env.OUTFALL_DATABASE_URL);
  await client.connect();
  return client.query(text, values).finally(() => client.end());
}

async function filesHolding(folder, text) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const contents = await Promise.all(paths.map((path) => readFile(path, 'utf8')));
  return paths.filter((_, index) => contents[index].includes(text));
}

async function ownOutfall(options) {
  const outfall = await Outfall.start(options);
  onTestFinished(() => outfall.stop('SIGKILL'));
  return outfall;
}

describe('going back', () => {
  const outfall = useOutfall();
  const refusal = async (uri, path, body, options) =>
    (await outfall.request('POST', pathOf(uri) + path, body, options)).body;

  test('a revert takes one save back and leaves later ones alone', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    await outfall.save(db, { CHANGED: 'old', REMOVED: 'kept' });
    const { position } = await outfall.save(db, { CHANGED: 'new', REMOVED: null, ADDED: '1' });
    await outfall.save(db, { LATER: '1' });

    expect(await outfall.post(db, '/revert?dryRun=true', { position })).toMatchObject({
      recorded: false,
      restarts: [db],
    });
    const reverted = await outfall.post(db, '/revert', { position });

    const { env } = await outfall.pod(db);
    expect([env.CHANGED, env.REMOVED, env.ADDED, env.LATER]).toEqual(['old', 'kept', undefined, '1']);
    expect((await outfall.get('pxt://', `/events/${reverted.position}`)).event.data.reverts).toBe(position);
    expect(await refusal(db, '/revert', { position })).toMatchObject({
      code: 'conflict',
      detail: expect.stringContaining('CHANGED, ADDED, REMOVED'),
    });
  });

  test('saves can be reverted in turn, from the newest back', async () => {
    const org = await outfall.organization();
    const saves = [await outfall.save(org, { A: '1' }), await outfall.save(org, { A: '2' })];

    for (const { position } of saves.reverse()) await outfall.post(org, '/revert', { position });

    expect((await outfall.get(org, '/secrets')).items).toEqual([]);
  });

  test("a restore obeys today's access rules, and approves nothing", async () => {
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    const token = await outfall.mint('admin', db);
    await outfall.save(org, {
      [ENDPOINT]: 'https://tempo.example.com',
      [HEADERS]: 'key=of-the-organization',
    });
    const internal = await outfall.save(db, { [ENDPOINT]: 'http://127.0.0.1:1' }, { apply: 'manual' });
    const redirected = await outfall.save(db, { [ENDPOINT]: 'https://elsewhere.example.com' }, { token });
    await outfall.save(db, { [ENDPOINT]: null });

    expect((await refusal(db, '/restore', { to: internal.position }, { token })).code).toBe(
      'address_not_allowed',
    );
    await outfall.post(db, '/restore', { to: redirected.position });

    const tempo = (await outfall.get(db, '/backends')).items.find(({ name }) => name === 'TEMPO');
    expect(tempo).toMatchObject({ endpoint: 'https://elsewhere.example.com', active: false });
  });

  test('an erase leaves no work behind after saves that changed no revision', async () => {
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    await outfall.save(org, { A: 'same' });
    await outfall.settled();
    await outfall.save(db, { A: 'same' });
    await outfall.save(db, { A: null }, { apply: 'manual' });
    await outfall.settled();

    expect(await outfall.post(db, '/secrets/A/erase')).toMatchObject({ values: 1 });

    expect(await outfall.restarts(db)).toEqual([1]);
  });

  test('an erase waits for the workloads, then leaves the value nowhere and the chain whole', async () => {
    const org = await outfall.organization('orders', 'stopped', 'own');
    const leaked = await outfall.save(org, { API_KEY: 'leaked-value' });
    await outfall.save(`${org}:own`, { API_KEY: 'its-own' });
    await outfall.settled();
    await outfall.post(`${org}:stopped`, '/stop');
    await outfall.save(org, { API_KEY: 'fresh-value' }, { apply: 'manual' });
    await outfall.settled();

    expect(await outfall.get(org, '/secrets/API_KEY/where')).toMatchObject({
      setIn: [
        { uri: org, overridesOrg: false },
        { uri: `${org}:own`, overridesOrg: true },
      ],
      stale: [`${org}:orders`],
    });
    expect((await refusal(org, '/secrets/API_KEY/erase')).detail).toContain(`${org}:orders`);
    await outfall.post(org, '/rollouts');
    const restarts = await outfall.restarts(`${org}:orders`, `${org}:own`);
    expect(await filesHolding(outfall.folderOf(`${org}:stopped`), 'leaked-value')).toHaveLength(1);

    expect(await outfall.post(org, '/secrets/API_KEY/erase')).toMatchObject({ values: 1, recorded: true });

    expect(await outfall.restarts(`${org}:orders`, `${org}:own`)).toEqual(restarts);
    expect(await filesHolding(join(outfall.dataDir, 'pods'), 'leaked-value')).toEqual([]);
    expect(await outfall.post(org, '/secrets/API_KEY/erase?dryRun=true')).toMatchObject({ values: 0 });
    expect(await outfall.get('pxt://', '/audit/verify')).toMatchObject({ ok: true });
    expect(typesOf(await outfall.history(`${org}:orders`))).toContain('secrets.erased');
    expect((await refusal(org, '/restore', { to: leaked.position })).detail).toContain(
      'API_KEY had then has been erased',
    );
    await outfall.post(`${org}:stopped`, '/start');
    expect((await outfall.pod(`${org}:stopped`)).env.API_KEY).toBe('fresh-value');
  });
});

describe.skipIf(!available('postgres'))('on a Postgres server', () => {
  test('a rebuild under write load restarts nothing and misleads no read; it repairs what a check only counts', async () => {
    const outfall = await ownOutfall();
    const org = await outfall.organization('still', 'busy');
    const [still, busy] = [`${org}:still`, `${org}:busy`];
    const saved = await outfall.save(still, { A: '1' });
    await outfall.settled();
    let writing = true;
    const load = Array.from({ length: 4 }, async (_, writer) => {
      for (let round = 0; writing || round < 300; round += 1) {
        const key = `K${writer}`;
        const { position } = await outfall.save(busy, { [key]: round % 2 ? null : '1' });
        if (round % 25 > 1) continue;
        const { items } = await outfall.get(busy, `/secrets?at=${position}`);
        expect(items.some((item) => item.key === key)).toBe(round % 2 === 0);
      }
    });
    await eventually(async () => expect((await outfall.get('pxt://', '/status')).head).toBeGreaterThan(1100));

    const underLoad = await rebuild(outfall);
    writing = false;
    await Promise.all(load);
    expect(underLoad).toEqual(NO_DIFFERENCES);
    const { head } = await outfall.settled();

    await query(outfall, 'delete from key_versions where position = $1', [saved.position]);
    await query(outfall, 'update rollouts set done = 7 where id = $1', [saved.position]);
    await query(outfall, `update workloads set status = (status::jsonb || '{"restarts": 99}')::json`);
    const damage = { key_versions: 1, workloads: 2, rollouts: 1 };
    expect(await rebuild(outfall, { check: true })).toEqual(damage);
    expect(await rebuild(outfall)).toEqual(damage);

    expect(await rebuild(outfall, { check: true })).toEqual(NO_DIFFERENCES);
    expect(await outfall.restarts(still)).toEqual([1]);
    expect((await outfall.settled()).head).toBe(head);
  }, 120_000);

  test('a rebuild that loses its tables fails, and leaves the live ones alone', async () => {
    const outfall = await ownOutfall();
    await outfall.organization('orders');
    const { db, close } = connectServer(
      new Secret(outfall.env.OUTFALL_DATABASE_URL),
      pino({ enabled: false }),
    );
    onTestFinished(close);
    const rebuildAs = (id, progress) => rebuildProjections(db, { id, check: true, progress });

    const overtaken = rebuildAs('first', () => rebuildAs('second', async () => {}));

    await expect(overtaken).rejects.toThrow('outfall_rebuild_first');
    expect(await rebuild(outfall, { check: true })).toEqual(NO_DIFFERENCES);
  });

  test('removing a webhook erases the stored answer that holds its secret', async () => {
    const outfall = await ownOutfall({ groups: [['api']] });
    await outfall.call('POST', '/v1/orgs', { name: 'acme' });
    const options = { headers: { 'idempotency-key': 'once' } };
    const { id } = await outfall.post('pxt://acme', '/webhooks', { url: 'http://127.0.0.1:1' }, options);
    const stored = async () => (await query(outfall, 'table answers')).rowCount;
    expect(await stored()).toBe(1);

    await outfall.call('DELETE', `/v1/orgs/acme/webhooks/${id}`);

    expect(await stored()).toBe(0);
  });

  test('verifying the live log catches an edit, a misfiling, a removal, a swap and a truncation', async () => {
    const outfall = await ownOutfall({ groups: [['api']] });
    await outfall.call('POST', '/v1/orgs', { name: 'acme' });
    for (const value of '12345') await outfall.save('pxt://acme', { A: value });
    const { position, digest } = await outfall.get('pxt://', '/audit/checkpoint');
    await query(
      outfall,
      'alter table events disable trigger events_are_immutable; create table original as table events',
    );
    const firstBad = async (tampering) => {
      await query(outfall, `truncate events; insert into events table original; ${tampering}`);
      return (await outfall.get('pxt://', `/audit/verify?position=${position}&digest=${digest}`)).firstBad
        ?.position;
    };

    expect(await firstBad('')).toBeUndefined();
    expect(await firstBad("update events set actor = 'other' where position = 3")).toBe(3);
    expect(await firstBad("update events set scope_id = 'other' where position = 3")).toBe(3);
    expect(await firstBad('delete from events where position = 4')).toBe(4);
    expect(
      await firstBad(
        'update events set position = -position where position in (2, 3); update events set position = 5 + position where position < 0',
      ),
    ).toBe(2);
    expect(await firstBad('delete from events where position = 6; update log_head set position = 5')).toBe(6);

    // A rewritten tail has a sound chain. Only the checkpoint can tell.
    await query(outfall, 'delete from secret_values where version = 6');
    await outfall.save('pxt://acme', { A: 'forged' });
    expect(await outfall.get('pxt://', '/audit/verify')).toMatchObject({ ok: true, events: 6 });
    const { firstBad: rewritten } = await outfall.get(
      'pxt://',
      `/audit/verify?position=${position}&digest=${digest}`,
    );
    expect(rewritten.problem).toContain('rewritten');
  });

  test('the master key is rotated under a replica that keeps serving, and restarts nothing', async () => {
    const outfall = await ownOutfall();
    const db = `${await outfall.organization('orders')}:orders`;
    await outfall.save(db, { A: 'before' });
    await outfall.settled();
    const before = await outfall.workload(db);
    expect((await outfall.request('POST', '/v1/key/rotate')).body.detail).toContain(
      'OUTFALL_PREVIOUS_MASTER_KEY',
    );
    const [old, fresh] = [outfall.env.OUTFALL_MASTER_KEY, randomBytes(32).toString('base64')];

    const upgraded = await outfall.spawn(['api'], {
      OUTFALL_MASTER_KEY: fresh,
      OUTFALL_PREVIOUS_MASTER_KEY: old,
    });
    await outfall.call('POST', '/v1/orgs', { name: 'meanwhile' }, { url: upgraded.url });
    expect((await outfall.save('pxt://meanwhile', { A: 'on the old replica' })).recorded).toBe(true);
    expect(await outfall.call('POST', '/v1/key/rotate', undefined, { url: upgraded.url })).toMatchObject({
      rewrapped: 3,
    });

    await outfall.stop();
    await expect(outfall.resume()).rejects.toThrow('OUTFALL_MASTER_KEY');
    await outfall.resume({ OUTFALL_MASTER_KEY: fresh });
    await outfall.settled();
    expect(await outfall.workload(db)).toEqual(before);
    expect((await outfall.save(db, { A: 'before' })).recorded).toBe(false);
  });
});

test('the embedded default rotates the key that it generated, and rebuilds', async () => {
  const outfall = await ownOutfall({ stack: 'embedded', env: { OUTFALL_MASTER_KEY: undefined } });
  const db = `${await outfall.organization('orders')}:orders`;
  await outfall.save(db, { A: 'before' });
  const stored = () => readFile(join(outfall.dataDir, 'master.key'), 'utf8');
  const old = await stored();

  await outfall.call('POST', '/v1/key/rotate');
  expect(await rebuild(outfall)).toEqual(NO_DIFFERENCES);
  await outfall.stop();
  await outfall.resume();

  expect(await stored()).not.toContain(old.trim());
  expect(await outfall.restarts(db)).toEqual([1]);
  expect(await outfall.workload(db)).toMatchObject({ pending: false });
  expect(typesOf(await outfall.history('pxt://'))).toContain('key.rotated');
}, 120_000);

test.skipIf(!available('postgres') || !available('kafka'))(
  'a republish fills an empty topic, and restarts nothing',
  async () => {
    const outfall = await ownOutfall({ stack: 'kafka' });
    const db = `${await outfall.organization('orders')}:orders`;
    const { position } = await outfall.save(db, { A: '1' });
    const { head } = await outfall.settled();
    const brokers = await sharedBrokers();
    const topic = (name) => `${outfall.env.OUTFALL_KAFKA_PREFIX}.${name}`;
    const positionsIn = async (name) =>
      (await readTopic(brokers, topic(name))).map((text) => JSON.parse(text).position);

    await outfall.call('POST', '/v1/replay/republish', { from: position });
    await outfall.settled();
    expect(await positionsIn('changes')).toEqual([1, 2, position, position]);

    await withAdmin(brokers, (admin) => admin.deleteTopics({ topics: [topic('changes'), topic('effects')] }));
    await outfall.call('POST', '/v1/replay/republish');
    expect((await outfall.settled()).head).toBe(head);
    expect(new Set([...(await positionsIn('changes')), ...(await positionsIn('effects'))]).size).toBe(head);
    expect(await outfall.restarts(db)).toEqual([1]);
  },
  120_000,
);
