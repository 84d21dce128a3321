import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runApplication } from '@outfall/testkit/application';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import pLimit from 'p-limit';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { controller, objectsIn, REVISION, ROOT, useCluster } from './fixtures/cluster.ts';
import { leaksIn } from './fixtures/leak-search.ts';
import { eventually, Outfall, typesOf } from './fixtures/outfall.ts';

const CAP = 12;
const CAP_PER_ORG = 10;
const SLOW = { timeout: 400_000 };
const PARTS = ['kubernetes', 'postgres', 'collector'];

describe.skipIf(!PARTS.every(available))('Outfall on Kubernetes, with only the roles of the chart', () => {
  const cluster = useCluster();
  let outfall = new Outfall();

  async function startWorker(env = {}, server = undefined) {
    const KUBECONFIG = await cluster.kubeconfigOf('restart-worker', server);
    return outfall.spawn(['restart-worker'], { KUBECONFIG, ...env });
  }

  function stopWorkers(signal) {
    const workers = outfall.processes.filter(({ only }) => only.includes('restart-worker'));
    return Promise.all(workers.map((worker) => worker.stop(signal)));
  }

  beforeAll(async () => {
    const env = {
      OUTFALL_RUNTIME: 'kubernetes',
      OUTFALL_BUILTIN: 'none',
      OUTFALL_EGRESS_ALLOW: '127.0.0.1',
      OUTFALL_MAX_RESTARTS: `${CAP}`,
      OUTFALL_MAX_RESTARTS_PER_ORG: `${CAP_PER_ORG}`,
      KUBECONFIG: await cluster.kubeconfigOf('api'),
    };
    outfall = await Outfall.start({ stack: 'postgres', groups: [['api', 'relay', 'projector']], env });
    await Promise.all([
      outfall.spawn(['config-worker'], { KUBECONFIG: await cluster.kubeconfigOf('config-worker') }),
      startWorker(),
    ]);
  });
  afterAll(() => outfall.stop('SIGKILL'));

  const patiently = (check) => eventually(check, 300_000);
  const settled = () =>
    patiently(async () => {
      const status = await outfall.get('pxt://', '/status');
      expect(status.settled, JSON.stringify([status, cluster.kubelet.lastError])).toBe(true);
    });
  const rollout = (id) => outfall.get('pxt://', `/rollouts/${id}`);
  const podsWith = (object, key) => cluster.podsEver(object).filter(({ env }) => env?.[key]);
  const numbered = (length) => Array.from({ length }, (_, index) => `db${index}`);

  /** An organization whose databases all run. Each is created at zero and scaled up, which saves a pod. */
  async function tenant(name, databases, kindOf = (index) => (index % 2 ? 'Deployment' : 'StatefulSet')) {
    await cluster.namespace(name);
    const { uri } = await outfall.call('POST', '/v1/orgs', { name });
    const objects = databases.map((db, index) =>
      controller(kindOf(index), name, `${name}:${db}`, { spec: { replicas: 0 } }),
    );
    const few = pLimit(8);
    await few.map(objects, (object) => cluster.admin.create(object));
    await few.map(databases, (db) => outfall.post(uri, '/dbs', { name: db }));
    await settled();
    await few.map(objects, (object) => cluster.admin.patch(object, { spec: { replicas: 1 } }));
    await patiently(async () => {
      const { items } = await outfall.get(uri, '/events?type=outfall.start.completed.v1&limit=1000');
      expect(items).toHaveLength(databases.length);
    });
    return { uri, objects };
  }

  test(
    "a save rolls a database and its service once each, and a span arrives with its pod's name",
    SLOW,
    async () => {
      await cluster.namespace('acme', { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } });
      cluster.kubelet.runsSidecarsIn.add('acme');
      const [database, service] = objectsIn(
        await readFile(join(ROOT, 'examples/kubernetes/tenant.yaml'), 'utf8'),
      );
      await Promise.all([database, service].map((object) => cluster.run(object)));
      const db = 'pxt://acme:orders';
      await outfall.call('POST', '/v1/orgs', { name: 'acme' });
      await outfall.post('pxt://acme', '/dbs', { name: 'orders' });
      await outfall.post(db, '/services', { name: 'web' });
      await settled();
      const before = [database, service].map((object) => cluster.podsEver(object).length);

      const sink = await startOtlpSink({ judge: ({ signal }) => (signal === 'logs' ? 401 : 200) });
      onTestFinished(sink.close);
      await outfall.save(db, {
        OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO: sink.url,
        OTEL_EXPORTER_OTLP_HEADERS__TEMPO: 'x-key=tempo-credential',
        OTEL_SERVICE_NAME: 'shop',
        API_KEY: 'application-credential',
        DATA_DIR: '/elsewhere',
      });
      await settled();
      expect(await outfall.restarts(db, `${db}/web`)).toEqual([1, 1]);
      expect(
        [database, service].map((object, index) => cluster.podsEver(object).length - before[index]),
      ).toEqual([1, 2]);

      const expectSpanFrom = async (object) => {
        const { pod, env } = cluster.podsEver(object).at(-1);
        const { errors } = await runApplication(env, { errors: 1, logs: 1 });
        await eventually(() =>
          expect(sink.spans.find(({ traceId }) => traceId === errors[0])?.resource).toMatchObject({
            'k8s.pod.name': pod.metadata.name,
            'k8s.namespace.name': 'acme',
            'pxt.org': 'acme',
            'pxt.db': 'orders',
            'service.name': 'shop',
          }),
        );
        expect(JSON.stringify([pod, env, await cluster.admin.get(object)])).not.toContain('tempo-credential');
      };
      await Promise.all([database, service].map(expectSpanFrom));
      expect(sink.requests[0].headers['x-key']).toBe('tempo-credential');

      const { pod, env } = cluster.podsEver(database).at(-1);
      const revision = pod.metadata.annotations[REVISION];
      expect(env.DATA_DIR).toBe('/var/lib/orders');
      await eventually(async () => {
        expect(await outfall.workload(db)).toMatchObject({
          revision,
          pending: false,
          pods: [{ name: 'orders-0', revision, ready: true }],
          detail: expect.stringContaining('DATA_DIR'),
        });
        const [{ pods }] = (await outfall.get(db, '/deliveries')).items;
        expect(pods).toMatchObject([{ pod: 'orders-0', revision, known: true }]);
        expect(pods[0].deliveries).toEqual(
          expect.arrayContaining([
            expect.objectContaining({ backend: 'TEMPO', signal: 'traces', sent: 2 }),
            expect.objectContaining({
              signal: 'logs',
              failed: 1,
              lastError: expect.objectContaining({ message: expect.stringContaining('401') }),
            }),
          ]),
        );
        expect(await cluster.secrets('acme')).toHaveLength(2);
      });

      const inCluster = async (...kinds) =>
        JSON.stringify(
          await Promise.all(kinds.map((kind) => cluster.admin.list(...kind.split(' '), 'acme'))),
        );
      const credentials = ['tempo-credential', 'application-credential'];
      const specs = ['Deployment', 'StatefulSet', 'ReplicaSet', 'ControllerRevision'].map(
        (kind) => `apps/v1 ${kind}`,
      );
      expect(leaksIn(await inCluster('v1 Pod', 'v1 Event', 'v1 ConfigMap', ...specs), credentials)).toEqual(
        [],
      );
      for (const credential of credentials)
        expect(leaksIn(await inCluster('v1 Secret'), [credential])).not.toEqual([]);

      await outfall.call('DELETE', '/v1/orgs/acme');
      await settled();
      expect(await cluster.secrets('acme')).toEqual([]);
      const { spec } = await cluster.admin.get(service);
      expect([spec.replicas, spec.template.spec.initContainers]).toEqual([0, undefined]);
      expect(leaksIn(outfall.logs() + outfall.answers, credentials)).toEqual([]);
    },
  );

  test('a labelled workload in another namespace gets nothing, and the real one is picked up when it appears', async () => {
    await cluster.namespace('stranger');
    const impostor = await cluster.run(controller('Deployment', 'stranger', 'owner:orders'));
    await outfall.call('POST', '/v1/orgs', { name: 'owner', namespace: 'home' });
    await outfall.post('pxt://owner', '/dbs', { name: 'orders' });
    await outfall.save('pxt://owner', { KEY: 'of-owner' });
    await settled();
    expect((await outfall.workload('pxt://owner:orders')).detail).toContain('missing');

    await cluster.namespace('home');
    const real = await cluster.admin.create(controller('Deployment', 'home', 'owner:orders'));
    await eventually(async () =>
      expect(await outfall.workload('pxt://owner:orders')).toMatchObject({ pending: false }),
    );
    expect(cluster.podsEver(real).at(-1).env.KEY).toBe('of-owner');
    expect((await cluster.admin.get(impostor)).metadata.generation).toBe(1);
    expect(await cluster.secrets('stranger')).toEqual([]);
  });

  test('drift is repaired, a stop scales to zero, and an attempt that the log lacks is left alone', async () => {
    const { uri, objects } = await tenant('drifting', ['orders'], () => 'Deployment');
    const [object] = objects;
    const db = `${uri}:orders`;
    const read = () => cluster.admin.get(object);
    await cluster.admin.patch(object, { spec: { template: { spec: { initContainers: null } } } });
    await eventually(async () => expect((await read()).spec.template.spec.initContainers).toHaveLength(1));

    for (const [verb, replicas] of [
      ['stop', 0],
      ['start', 1],
    ]) {
      await outfall.post(db, `/${verb}`);
      await settled();
      expect((await read()).spec.replicas).toBe(replicas);
    }

    const { metadata, spec } = await read();
    const receipt = metadata.annotations['outfall.dev/receipt'].replace(/"attempt":\d+/, '"attempt":99');
    await cluster.admin.patch(object, { metadata: { annotations: { 'outfall.dev/receipt': receipt } } });
    await outfall.save(db, { KEY: 'new' });
    await settled();
    expect((await outfall.workload(db)).detail).toContain('the log does not hold');
    expect((await read()).spec.template).toEqual(spec.template);

    const env = { ...outfall.env, KUBECONFIG: await cluster.kubeconfigOf('restart-worker') };
    const { stdout } = await outfall.cli(['recover', '--yes', '--json'], { env });
    expect(JSON.parse(stdout).workloads.ahead).toEqual([db]);
    await outfall.post(db, '/restart');
    await eventually(() => expect(cluster.pods(object).map(({ env }) => env.KEY)).toEqual(['new']));
  });

  test('an erased value is in no Secret, whether its workload runs or is stopped', async () => {
    const { uri, objects } = await tenant('erasing', ['stopped-set', 'stopped', 'running']);
    const secrets = () => cluster.secrets('erasing');
    const holders = async () =>
      (await secrets()).filter(({ data }) =>
        Object.values(data).some((text) => atob(text).includes('leaked')),
      );
    await outfall.save(uri, { KEY: 'leaked' });
    await settled();
    expect(await holders()).toHaveLength(3);

    const { pod } = cluster.pods(objects[1]).at(-1);
    await cluster.admin.patch(pod, { metadata: { finalizers: ['example.com/slow'] } });
    for (const db of ['stopped-set', 'stopped']) await outfall.post(`${uri}:${db}`, '/stop');
    await outfall.save(uri, { KEY: 'new' });
    await settled();
    await expect(outfall.post(uri, '/secrets/KEY/erase', {})).rejects.toThrow('Restart them first');
    await cluster.admin.patch(pod, { metadata: { finalizers: null } });
    await eventually(() => outfall.post(uri, '/secrets/KEY/erase', {}));

    await eventually(async () => expect(await holders()).toEqual([]));
    const templates = await Promise.all(
      objects.map(async (object) => (await cluster.admin.get(object)).spec.template),
    );
    expect(new Set(JSON.stringify(templates).match(/outfall-\w+-[0-9a-f]{16}/g))).toEqual(
      new Set((await secrets()).map(({ metadata }) => metadata.name)),
    );
    await outfall.post(`${uri}:stopped-set`, '/start');
    await eventually(() => expect(cluster.pods(objects[0]).map(({ env }) => env?.KEY)).toEqual(['new']));
  });

  test('a removal that cannot end its pod is deferred, and its Secret goes with the pod', async () => {
    const { uri, objects } = await tenant('leaving', ['orders']);
    const [object] = objects;
    const removals = async () => typesOf(await outfall.history(uri)).filter((type) => /removal/.test(type));
    await cluster.admin.delete(object, '?propagationPolicy=Orphan');
    await eventually(() => expect(cluster.admin.get(object)).rejects.toThrow('404'));
    await outfall.call('DELETE', '/v1/orgs/leaving/dbs/orders');
    await eventually(async () => expect(await removals()).toEqual(['removal.sent', 'removal.deferred']));
    expect(await cluster.secrets('leaving')).toHaveLength(1);

    await cluster.admin.delete(cluster.pods(object)[0].pod);
    await eventually(async () => expect(await removals()).toContain('removal.completed'));
    expect(await cluster.secrets('leaving')).toEqual([]);
  });

  test(
    "each workload restarts once through a worker's death, redelivery, 403s, 409s, 429s and an outage",
    SLOW,
    async () => {
      const { uri, objects } = await tenant('rough', numbered(12));
      const { proxy } = cluster;
      await stopWorkers();
      await startWorker({}, proxy.url);
      const generations = () =>
        Promise.all(objects.map(async (object) => (await cluster.admin.get(object)).metadata.generation));
      const before = await generations();
      const faults = [];
      let patches = 0;
      const fifthPatch = Promise.withResolvers();
      const died = fifthPatch.promise.then(() => stopWorkers('SIGKILL'));
      proxy.judge = async ({ method }) => {
        if (method !== 'PATCH') return undefined;
        patches += 1;
        // This one reaches the API server after its worker has died.
        if (patches === 5) fifthPatch.resolve();
        if (patches === 5) await died;
        const status = [undefined, 409, undefined, 429, undefined, 403][(patches - 1) % 6];
        faults.push(status);
        return status;
      };
      const { position } = await outfall.save(uri, { REGION: 'eu' });
      await died;
      expect((await rollout(position)).state).toBe('running');

      await redeliverEverything(outfall.env.OUTFALL_DATABASE_URL);
      let outage = Promise.resolve();
      let hasCrashed = false;
      cluster.kubelet.comesUp = async () => {
        if (!hasCrashed && objects.filter((object) => podsWith(object, 'REGION').length > 0).length > 4) {
          hasCrashed = true;
          outage = cluster.apiServer.crash().then(cluster.apiServer.start);
        }
        await outage;
        return true;
      };
      await Promise.all([startWorker({}, proxy.url), startWorker({}, proxy.url)]);
      await settled();

      expect(hasCrashed).toBe(true);
      expect(faults).toEqual(expect.arrayContaining([403, 409, 429]));
      expect(await rollout(position)).toMatchObject({ state: 'completed', done: 12, failed: 0 });
      expect(await outfall.restarts(...numbered(12).map((db) => `${uri}:${db}`))).toEqual(Array(12).fill(1));
      // Pods cannot be counted: Kubernetes creates one again if the crash cut off the answer to its request.
      expect(await generations()).toEqual(before.map((generation) => generation + 1));
      expect(proxy.requests.filter(({ method, path }) => method === 'DELETE' && /pods/.test(path))).toEqual(
        [],
      );
      expect(objects.filter((object) => podsWith(object, 'REGION').length === 0)).toEqual([]);
    },
  );

  test('a revision that never becomes ready touches only the canary, which comes back', SLOW, async () => {
    const tenants = await Promise.all(
      ['Deployment', 'StatefulSet'].map((kind) => tenant(`${kind.toLowerCase()}s`, numbered(3), () => kind)),
    );
    await stopWorkers();
    await startWorker({ OUTFALL_RESTART_DEADLINE_MS: '5000' });

    await Promise.all(
      tenants.map(async ({ uri, objects }) => {
        const templates = () =>
          Promise.all(objects.map(async (object) => (await cluster.admin.get(object)).spec.template));
        const good = await templates();
        const { position } = await outfall.save(uri, { CRASH: '1' });
        const events = await patiently(async () => {
          const later = (await outfall.history(uri)).filter((event) => event.position > position);
          expect(typesOf(later)).toContain('rollback.completed');
          return later.filter(({ type }) => /restart|rollback|rollout/.test(type));
        });

        // On a busy machine the rollback can miss the same short deadline, and complete after it.
        expect(typesOf(events).filter((type) => type !== 'rollback.failed')).toEqual([
          'restart.sent',
          'restart.failed',
          'rollout.halted',
          'rollback.sent',
          'rollback.completed',
        ]);
        expect(events[1].data).toMatchObject({
          causes: [position],
          error: expect.stringContaining('not ready within 5 s'),
        });
        expect(await rollout(position)).toMatchObject({ state: 'halted', failed: 1, queued: 2 });
        expect(objects.flatMap((object) => podsWith(object, 'CRASH'))).toHaveLength(1);
        expect(await templates()).toEqual(good);
        await eventually(() =>
          expect(objects.map((object) => cluster.pods(object).map(({ env }) => env.CRASH))).toEqual(
            Array(3).fill([undefined]),
          ),
        );
      }),
    );
  });

  test("a start that fails gives the platform's pod back only if that was serving, and a later one works", async () => {
    await stopWorkers();
    await startWorker({ OUTFALL_RESTART_DEADLINE_MS: '1500' });
    await cluster.namespace('first');
    const object = await cluster.run(controller('StatefulSet', 'first', 'first:orders'));
    const { template } = (await cluster.admin.get(object)).spec;
    const { uri } = await outfall.call('POST', '/v1/orgs', { name: 'first' });
    const db = `${uri}:orders`;
    await outfall.save(uri, { CRASH: '1' });
    await outfall.post(uri, '/dbs', { name: 'orders' });

    // On a busy machine the rollback can miss the same short deadline, and complete after it.
    await eventually(async () =>
      expect(
        typesOf(await outfall.history(db)).filter((type) => /^start|^rollback.(sent|completed)/.test(type)),
      ).toEqual(['start.sent', 'start.failed', 'rollback.sent', 'rollback.completed']),
    );
    expect(await cluster.admin.get(object)).toMatchObject({ status: { readyReplicas: 1 } });
    expect((await cluster.admin.get(object)).spec.template).toEqual(template);
    expect(await outfall.workload(db)).toMatchObject({
      revision: null,
      pending: true,
      failure: expect.stringContaining('not ready'),
    });

    await outfall.post(db, '/stop');
    await settled();
    const { position } = await outfall.post(db, '/start');
    await settled();
    const later = (await outfall.history(db)).filter((event) => event.position > position);
    expect(typesOf(later).filter((type) => /^start|^rollback/.test(type))).toEqual([
      'start.sent',
      'start.failed',
    ]);
    await eventually(() => expect(cluster.pods(object).map(({ env }) => env.CRASH)).toEqual(['1']));

    await stopWorkers();
    await startWorker();
    await outfall.save(uri, { KEY: 'k', CRASH: null });
    await eventually(async () => expect(await outfall.workload(db)).toMatchObject({ pending: false }));
    expect((await outfall.workload(db)).failure).toBeUndefined();
    expect(cluster.pods(object).map(({ env }) => env.KEY)).toEqual(['k']);
  });

  test(
    'a change to 200 workloads keeps to the cap, skips overrides, and lets another tenant by',
    SLOW,
    async () => {
      await stopWorkers();
      await Promise.all([startWorker(), startWorker()]);
      const databases = numbered(200);
      const large = await tenant('large', databases, (index) => (index % 10 ? 'StatefulSet' : 'Deployment'));
      const small = await tenant('small', ['orders']);
      for (const db of databases.slice(0, 5)) await outfall.save(`${large.uri}:${db}`, { REGION: 'own' });
      await settled();

      // After the waves of 1, 2, 4 and 8, pods hang until the other tenant has had its restart.
      const { promise: gate, resolve: release } = Promise.withResolvers();
      let [started, starting, most] = [0, 0, 0];
      cluster.kubelet.comesUp = async ({ env }) => {
        if (env.REGION !== 'eu') return true;
        [started, starting] = [started + 1, starting + 1];
        if (started > 15) await gate;
        most = Math.max(most, starting);
        starting -= 1;
        return true;
      };
      const { position } = await outfall.save(large.uri, { REGION: 'eu' });
      await patiently(() => expect(starting).toBe(CAP_PER_ORG));

      const other = await outfall.save(small.uri, { REGION: 'us' });
      await eventually(async () => expect((await rollout(other.position)).state).toBe('completed'));
      expect(await rollout(position)).toMatchObject({ done: 15, restarting: CAP_PER_ORG });
      release();

      await settled();
      expect(await rollout(position)).toMatchObject({ state: 'completed', done: 195, failed: 0 });
      expect(most).toBe(CAP_PER_ORG);
      expect(large.objects.map((object) => podsWith(object, 'REGION').map(({ env }) => env.REGION))).toEqual(
        databases.map((_, index) => [index < 5 ? 'own' : 'eu']),
      );
      const { items } = await outfall.get(
        large.uri,
        '/events?limit=1000&type=outfall.restart.sent.v1,outfall.restart.completed.v1',
      );
      let underway = 0;
      for (const type of typesOf(items.reverse())) {
        underway += type === 'restart.sent' ? 1 : -1;
        expect(underway).toBeLessThanOrEqual(CAP_PER_ORG);
      }
      expect(items).toHaveLength(400);
    },
  );
});

/** Every consumer is offered the whole log again, and the workers no longer know that they have seen it. */
async function redeliverEverything(databaseUrl) {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  await client.query("delete from checkpoints where consumer like '%-worker'");
  await client.query('update consumers set position = 0');
  await client.end();
}
