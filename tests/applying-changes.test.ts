import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { onEveryStack, pathOf, typesOf } from './fixtures/outfall.ts';

const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO';
const HEADERS = 'OTEL_EXPORTER_OTLP_HEADERS__TEMPO';
const RATIO = 'OTEL_TRACES_SAMPLER_ARG__TEMPO';

onEveryStack((outfall) => {
  test('a save restarts its workloads once, and history shows each effect with its cause', async () => {
    const org = await outfall.organization('orders', 'orders/web', 'other');
    const { position } = await outfall.save(`${org}:orders`, { REGION: 'eu' }, { reason: 'Moving' });

    expect(await outfall.restarts(`${org}:orders`, `${org}:orders/web`, `${org}:other`)).toEqual([1, 1, 0]);
    expect((await outfall.pod(`${org}:orders/web`)).env).toEqual({
      REGION: 'eu',
      OTEL_EXPORTER_OTLP_ENDPOINT: 'http://127.0.0.1:4318',
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
      OTEL_TRACES_SAMPLER: 'always_on',
    });
    const events = (await outfall.history(`${org}:orders`)).filter(
      (event) => event.position >= position && event.subject === `${org}:orders`,
    );
    expect(typesOf(events)).toEqual([
      'secrets.changed',
      'backends.resolved',
      'config.published',
      'restart.sent',
      'restart.completed',
    ]);
    expect(events[0]).toMatchObject({ actor: 'operator', data: { reason: 'Moving' } });
    expect(events.slice(1).map(({ data }) => data.causes)).toEqual(Array(4).fill([position]));
  });

  test("a database replaces its organization's values one key at a time", async () => {
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    const tempo = async () => (await outfall.get(db, '/backends')).items.find(({ name }) => name === 'TEMPO');
    await outfall.save(org, {
      [ENDPOINT]: 'https://tempo.example.com',
      [HEADERS]: 'x-key=of-org',
      A: 'org',
      B: 'org',
    });
    await outfall.save(db, { [RATIO]: '0.5', A: 'db', B: '' });

    expect(await tempo()).toMatchObject({
      active: true,
      endpoint: 'https://tempo.example.com',
      samplingRatio: 0.5,
      headerNames: ['x-key'],
      sources: { endpoint: 'org', headers: 'org', samplingRatio: 'db' },
    });
    const overridden = await outfall.pod(db);
    expect(overridden.collector).toContain('of-org');
    expect(overridden.env.A).toBe('db');
    expect(overridden.env).not.toHaveProperty('B');
    expect(overridden.env).not.toHaveProperty(HEADERS);

    await outfall.save(db, { A: null, B: null, [ENDPOINT]: '' });
    const restored = await outfall.pod(db);
    expect(restored.env).toMatchObject({ A: 'org', B: 'org' });
    expect(restored.collector).not.toContain('tempo.example.com');
    expect(await tempo()).toMatchObject({ active: false });
  });

  test('a save that changes nothing records nothing and restarts nothing', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    await outfall.save(db, { A: '1', [RATIO]: '0.25' });
    const { head } = await outfall.settled();

    const saved = await outfall.save(db, { A: '1', [RATIO.toLowerCase()]: ' 25% ', NEVER_SET: null });

    expect(saved).toMatchObject({ changed: [], recorded: false });
    expect((await outfall.settled()).head).toBe(head);
  });

  test('a save that leaves the revision as it is restarts nothing', async () => {
    const org = await outfall.organization('orders');
    await outfall.save(org, { A: 'same' });
    await outfall.settled();

    await outfall.save(`${org}:orders`, { A: 'same', [HEADERS]: 'no=endpoint' });

    expect(await outfall.restarts(`${org}:orders`)).toEqual([1]);
    expect(await outfall.workload(`${org}:orders`)).toMatchObject({ pending: false });
  });

  test('an organization change skips a database that overrides the key, in its history too', async () => {
    const org = await outfall.organization('orders', 'stock');
    await outfall.save(`${org}:orders`, { REGION: 'eu' });
    await outfall.settled();

    const { position } = await outfall.save(org, { REGION: 'us' });

    const positionsOf = async (uri) => (await outfall.history(uri)).map((event) => event.position);
    expect(await positionsOf(`${org}:stock`)).toContain(position);
    expect(await positionsOf(`${org}:orders`)).not.toContain(position);
    expect(await outfall.restarts(`${org}:orders`, `${org}:stock`)).toEqual([1, 1]);
    expect((await outfall.pod(`${org}:orders`)).env.REGION).toBe('eu');
  });

  test('a manual save waits for its restart, and automatic saves wait with it', async () => {
    const db = `${await outfall.organization('orders', 'orders/web')}:orders`;
    const web = `${db}/web`;

    await outfall.save(db, { A: 'manual' }, { apply: 'manual' });
    expect((await outfall.save(db, { B: 'auto' })).waiting).toEqual([db, web]);
    expect(await outfall.save(db, { A: 'manual' })).toMatchObject({ recorded: false, waiting: [db, web] });
    expect(await outfall.restarts(db, web)).toEqual([0, 0]);
    expect(await outfall.workload(db)).toMatchObject({ pending: true, held: true });

    await outfall.post(db, '/restart');
    expect(await outfall.restarts(db, web)).toEqual([1, 0]);
    expect((await outfall.pod(db)).env).toMatchObject({ A: 'manual', B: 'auto' });
    expect((await outfall.get(db)).workloads.map(({ pending }) => pending)).toEqual([false, true]);

    await outfall.post(db, '/rollouts');
    expect(await outfall.restarts(db, web)).toEqual([1, 1]);
    expect((await outfall.save(db, { B: 'again' })).waiting).toEqual([]);
    expect(await outfall.restarts(db, web)).toEqual([2, 2]);
  });

  test('a manual save does not ride along with the automatic one just before it', async () => {
    const db = `${await outfall.organization('orders')}:orders`;

    await outfall.save(db, { A: 'auto' });
    await outfall.save(db, { A: 'manual' }, { apply: 'manual' });

    expect((await outfall.pod(db)).env.A).toBe('auto');
    expect(await outfall.workload(db)).toMatchObject({ restarts: 1, pending: true });
  });

  test('a restart that is requested after a save starts with that save', async () => {
    const db = `${await outfall.organization('orders')}:orders`;

    await outfall.save(db, { A: '1' }, { apply: 'manual' });
    await outfall.post(db, '/restart');
    expect((await outfall.pod(db)).env.A).toBe('1');

    await outfall.post(db, '/restart');
    expect(await outfall.restarts(db)).toEqual([2]);
  });

  test('a stopped database is never woken, and its start restarts the services that are pending', async () => {
    const db = `${await outfall.organization('orders', 'orders/web', 'orders/jobs')}:orders`;
    await outfall.post(db, '/stop');
    await outfall.save(db, { A: '1' }, { apply: 'manual' });
    await outfall.post(`${db}/jobs`, '/restart');

    expect(await outfall.restarts(db, `${db}/web`, `${db}/jobs`)).toEqual([0, 0, 1]);
    expect(existsSync(join(outfall.folderOf(db), 'current'))).toBe(false);
    expect((await outfall.request('POST', `${pathOf(db)}/restart`)).body.code).toBe('conflict');

    await outfall.post(db, '/start');
    expect(await outfall.restarts(db, `${db}/web`, `${db}/jobs`)).toEqual([0, 1, 1]);
    expect((await outfall.pod(db)).env.A).toBe('1');
  });

  test('a plan names what a save would do, and does none of it', async () => {
    const org = await outfall.organization('same', 'other', 'stopped', 'held');
    await outfall.save(`${org}:same`, { [ENDPOINT]: 'https://own.example.com' });
    await outfall.post(`${org}:stopped`, '/stop');
    await outfall.save(`${org}:held`, { A: '1' }, { apply: 'manual' });
    const { head } = await outfall.settled();
    const plan = (uri, set) => outfall.call('PATCH', `${pathOf(uri)}/secrets?dryRun=true`, { set });

    expect(await plan(org, { [ENDPOINT]: 'https://tempo.example.com' })).toMatchObject({
      backends: { added: ['TEMPO'], changed: [], removed: [] },
      restarts: [`${org}:other`],
      waiting: [`${org}:held`],
      recorded: false,
    });
    expect((await plan(`${org}:same`, { [HEADERS]: 'k=v' })).backends.changed).toEqual(['TEMPO']);
    expect((await plan(`${org}:same`, { [ENDPOINT]: '' })).backends.removed).toEqual(['TEMPO']);
    expect((await outfall.settled()).head).toBe(head);

    await outfall.save(org, { B: '1' });
    expect(await plan(`${org}:other`, { B: '2' })).toMatchObject({
      overrides: ['B'],
      restarts: [`${org}:other`],
    });
  });

  test('a plan tells apart the databases for which a save means something else', async () => {
    const org = await outfall.organization('plain', 'variables', 'sending', 'project');
    await outfall.save(`${org}:variables`, { A: '1' });
    await outfall.save(`${org}:sending`, { OTEL_EXPORTER_OTLP_ENDPOINT: 'https://own.example.com' });
    await outfall.call('PUT', `${pathOf(`${org}:project`)}/project`, { endpoint: 'https://own.example.com' });
    const restarts = async (set) =>
      (await outfall.call('PATCH', `${pathOf(org)}/secrets?dryRun=true`, { set })).restarts.map((uri) =>
        uri.slice(org.length + 1),
      );

    expect(await restarts({ OTEL_EXPORTER_OTLP_HEADERS: 'k=v' })).toEqual(['project', 'sending']);
    expect(await restarts({ A: '2', OTEL_EXPORTER_OTLP_HEADERS__UNUSED: 'k=v' })).toEqual([
      'plain',
      'project',
      'sending',
    ]);
    expect(await restarts({ B: '1' })).toEqual(['plain', 'project', 'sending', 'variables']);
  });

  test("the project file's settings belong to a workload, and a new service starts with the database's", async () => {
    const db = `${await outfall.organization('orders', 'orders/old')}:orders`;
    await outfall.save(db, { OTEL_EXPORTER_OTLP_ENDPOINT: 'https://secret.example.com' });

    await outfall.call('PUT', `${pathOf(db)}/project`, { endpoint: 'https://project.example.com' });
    await outfall.post(db, '/services', { name: 'new' });
    await outfall.post(`${db}/old`, '/restart');

    expect((await outfall.pod(db)).collector).toContain('project.example.com');
    expect((await outfall.pod(`${db}/new`)).collector).toContain('project.example.com');
    expect((await outfall.pod(`${db}/old`)).collector).toContain('secret.example.com');
  });

  test('deleting a database removes its revisions and tokens, and its namesake inherits nothing', async () => {
    const org = await outfall.organization('orders', 'orders/web');
    const db = `${org}:orders`;
    const token = await outfall.mint('admin', db);
    await outfall.save(db, { A: 'old' });
    await outfall.settled();

    expect(await outfall.call('DELETE', pathOf(db))).toMatchObject({
      keys: 1,
      tokens: 1,
      workloads: [db, `${db}/web`],
    });
    await outfall.post(org, '/dbs', { name: 'orders' });

    expect((await outfall.pod(db)).env).not.toHaveProperty('A');
    expect(await readdir(join(outfall.folderOf(db), '..'))).toEqual(['database']);
    expect((await outfall.request('GET', pathOf(db), undefined, { token })).status).toBe(401);
    expect(typesOf(await outfall.history(db))).not.toContain('secrets.changed');
    expect(typesOf(await outfall.history(org))).toEqual(
      expect.arrayContaining(['secrets.changed', 'database.deleted']),
    );
  });

  test('a server restart restarts nothing, and an upgrade leaves workloads pending until a rollout', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    await outfall.save(db, { A: '1' });
    const { head } = await outfall.settled();

    expect(await outfall.stop()).toEqual([0]);
    await outfall.resume({ OUTFALL_APPLICATION_SCOPE: 'upgraded' });

    expect((await outfall.settled()).head).toBe(head);
    expect(await outfall.workload(db)).toMatchObject({ restarts: 1, pending: true, held: false });
    await outfall.save(db, { [HEADERS]: 'no=endpoint' });
    expect(await outfall.restarts(db)).toEqual([1]);

    await outfall.post(db, '/rollouts');
    expect((await outfall.pod(db)).collector).toContain('upgraded');
    expect(await outfall.workload(db)).toMatchObject({ restarts: 2, pending: false });
  });
});
