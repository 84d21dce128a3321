import { createHash } from 'node:crypto';
import { inspect } from 'node:util';
import { Secret } from '@outfall/domain';
import { connectCluster, kubernetesRuntime, sidecarSpec } from '@outfall/kubernetes';
import { available } from '@outfall/testkit/parts';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { controller, REVISION, useCluster } from './fixtures/cluster.ts';
import { eventually } from './fixtures/outfall.ts';

const NAMESPACE = 'shared';
const KINDS = ['Deployment', 'StatefulSet'];

describe.skipIf(!available('kubernetes'))('the kubernetes runtime', () => {
  const cluster = useCluster();
  const changed = new Set();
  let runtime = {};
  let count = 0;

  async function startWorker(server) {
    const worker = kubernetesRuntime(
      await connectCluster(await cluster.kubeconfigOf('restart-worker', server)),
    );
    await worker.start((id) => changed.add(id));
    return worker;
  }

  /** A second worker, which reaches the API server through the proxy. */
  async function proxiedWorker() {
    const worker = await startWorker(cluster.proxy.url);
    onTestFinished(worker.stop);
    return worker;
  }

  beforeAll(async () => {
    await cluster.namespace(NAMESPACE);
    runtime = await startWorker();
  });
  afterAll(() => runtime.stop?.());

  function newWorkload(fields) {
    count += 1;
    const id = `w${`${count}`.padStart(4, '0')}`;
    return { id, organization: 'acme', database: id, namespace: NAMESPACE, ...fields };
  }

  function objectFor({ namespace, organization, database }, kind = 'Deployment', options = {}) {
    return controller(kind, namespace, `${organization}:${database}`, options);
  }

  async function placed(kind, options) {
    const workload = newWorkload();
    return { workload, object: await cluster.run(objectFor(workload, kind, options)) };
  }

  function revisionOf(env, image = 'collector:1') {
    return {
      id: createHash('sha256')
        .update(JSON.stringify([env, image]))
        .digest('hex')
        .slice(0, 16),
      collector: new Secret('{}'),
      environment: new Map(Object.entries(env).map(([key, value]) => [key, new Secret(value)])),
      sidecar: sidecarSpec(image),
    };
  }

  async function launch(workload, attempt, env, { request = 0, image, worker = runtime } = {}) {
    const revision = revisionOf(env, image);
    await runtime.publish(workload, revision);
    const intent = { attempt, state: 'running', revision: revision.id, request };
    await worker.apply(workload, intent);
    return intent;
  }

  function reaches(workload, expected, worker = runtime) {
    return eventually(async () => {
      const observation = await worker.observe(workload);
      expect(observation).toMatchObject(expected);
      return observation;
    });
  }

  async function roll(workload, attempt, env, options) {
    const intent = await launch(workload, attempt, env, options);
    const { pods } = await eventually(async () => {
      const observation = await runtime.observe(workload);
      expect(observation).toMatchObject({ intent, phase: 'done' });
      expect(new Set(observation.pods.map(({ revision, ready }) => ready && revision))).toEqual(
        new Set([intent.revision]),
      );
      return observation;
    });
    return { ...intent, pods };
  }

  const removed = (workload) =>
    eventually(async () => expect(await runtime.remove(workload)).toBeUndefined());
  const newestEnv = (object) => cluster.podsEver(object).at(-1).env;
  const templateOf = async (object) => (await cluster.admin.get(object)).spec.template;
  const patchPod = (object, spec) => cluster.admin.patch(object, { spec: { template: { spec } } });
  const revisionsOf = async ({ id }) =>
    (await cluster.admin.list('v1', 'Secret', NAMESPACE, `outfall.dev/workload=${id}`))
      .map(({ metadata }) => metadata.name.slice(-16))
      .sort();

  test.for(KINDS)('a %s rolls for a new revision or request, and for nothing else', async (kind) => {
    const { workload, object } = await placed(kind);
    await roll(workload, 1, { A: '$(HOME) é' });
    expect(newestEnv(object)).toEqual({ A: '$(HOME) é' });

    const { generation } = (await cluster.admin.get(object)).metadata;
    await roll(workload, 1, { A: '$(HOME) é' });
    expect((await cluster.admin.get(object)).metadata.generation).toBe(generation);
    await roll(workload, 2, { A: '$(HOME) é' });
    expect(cluster.podsEver(object)).toHaveLength(2);

    await roll(workload, 3, { A: '$(HOME) é' }, { request: 7 });
    const longest = 'K'.repeat(256);
    await roll(workload, 4, { [longest]: 'b' }, { request: 7 });
    expect(cluster.podsEver(object)).toHaveLength(4);
    expect(newestEnv(object)).toEqual({ [longest]: 'b' });
  });

  test('variables go to the container that the annotation names, and the order of containers stays', async () => {
    const { workload, object } = await placed();
    await cluster.admin.patch(object, { metadata: { annotations: { 'outfall.dev/container': 'main' } } });
    await launch(workload, 1, { A: 'a' });
    await reaches(workload, { phase: 'idle', detail: expect.stringContaining('has no container') });

    await patchPod(object, { containers: [{ name: 'app' }, { name: 'main', image: 'main:1' }] });
    await roll(workload, 1, { A: 'a' });
    const { containers } = (await templateOf(object)).spec;
    expect(containers.map(({ name, env }) => [name, env?.length])).toEqual([
      ['app', undefined],
      ['main', 1],
    ]);
  });

  test.for(KINDS)('a %s goes back to exactly its old template, and its broken pod goes', async (kind) => {
    const { workload, object } = await placed(kind, { spec: { replicas: 2 } });
    await roll(workload, 1, { A: 'a', Z: 'z' });
    const good = await templateOf(object);
    await launch(workload, 2, { CRASH: '1' }, { image: 'collector:2' });
    await reaches(workload, { phase: 'progressing', detail: expect.stringContaining('CrashLoopBackOff') });

    expect((await roll(workload, 3, { A: 'a', Z: 'z' })).pods).toHaveLength(2);
    expect(await templateOf(object)).toEqual(good);
    // Two from before Outfall, two good ones, the broken one, and in a StatefulSet its replacement.
    expect(cluster.podsEver(object)).toHaveLength(kind === 'Deployment' ? 5 : 6);
  });

  test('a StatefulSet that cannot start without its secrets gets them', async () => {
    const workload = newWorkload();
    cluster.kubelet.comesUp = ({ env }) => Boolean(env.KEY);
    const object = await cluster.admin.create(objectFor(workload, 'StatefulSet'));
    await eventually(() => expect(newestEnv(object)).toEqual({}));
    await roll(workload, 1, { KEY: 'k' });
  });

  test("a Deployment's own progress deadline is a failure, but not of the rollback after it", async () => {
    const { workload, object } = await placed();
    await roll(workload, 1, {});
    await cluster.admin.patch(object, { spec: { progressDeadlineSeconds: 2 } });
    await launch(workload, 2, { CRASH: '1' });
    await reaches(workload, { phase: 'failed', detail: expect.stringContaining('progress deadline') });

    await cluster.admin.patch(object, { spec: { progressDeadlineSeconds: 600 } });
    await launch(workload, 3, {});
    const phases = new Set();
    await eventually(async () =>
      expect(phases.add((await runtime.observe(workload)).phase)).toContain('done'),
    );
    expect(phases).not.toContain('failed');
  });

  test("a tenant's key never replaces a variable that the platform sets", async () => {
    const metadata = { namespace: NAMESPACE, name: 'platform' };
    await cluster.admin.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { MODE: 'p' } });
    const envFrom = [
      { prefix: 'P_', configMapRef: { name: 'platform' } },
      { secretRef: { name: 'platform' } },
      { secretRef: { name: 'absent', optional: true } },
    ];
    const container = { env: [{ name: 'DIR', value: 'p' }], envFrom };
    const { workload, object } = await placed('Deployment', { container });
    const env = { DIR: 't', LATER: 't', MODE: 't', P_MODE: 't', TOKEN: 't' };
    await launch(workload, 1, env);
    await reaches(workload, {
      phase: 'idle',
      detail: expect.stringContaining('Secret platform, which is missing'),
    });

    await cluster.admin.create({ apiVersion: 'v1', kind: 'Secret', metadata, stringData: { TOKEN: 'p' } });
    await roll(workload, 1, env);
    expect(newestEnv(object)).toEqual({ DIR: 'p', LATER: 't', MODE: 't' });
    expect((await runtime.observe(workload)).detail).toContain('The platform sets DIR, P_MODE, TOKEN itself');

    await patchPod(object, {
      containers: [{ name: 'app', env: [{ name: 'LATER', value: 'p', valueFrom: null }] }],
    });
    await roll(workload, 2, { ...env, MODE: 't2' });
    expect(newestEnv(object)).toEqual({ DIR: 'p', LATER: 'p', MODE: 't2' });
    await runtime.remove(workload);
    const kept = (await templateOf(object)).spec.containers[0].env;
    expect(Object.fromEntries(kept.map(({ name, value }) => [name, value]))).toEqual({
      DIR: 'p',
      LATER: 'p',
    });
  });

  test('a key that is unset leaves a workload that was restored from a backup', async () => {
    const { workload, object } = await placed();
    await roll(workload, 1, { A: 'a', B: 'b' });
    const { metadata, spec } = await cluster.admin.get(object);
    await cluster.admin.delete(object);
    await eventually(() => expect(cluster.pods(object)).toEqual([]));
    const { labels, annotations } = metadata;
    await cluster.run({ ...object, metadata: { ...object.metadata, labels, annotations }, spec });

    await roll(workload, 2, { A: 'a' });
    expect((await templateOf(object)).spec.containers[0].env.map(({ name }) => name)).toEqual(['A']);
  });

  /** Holds the proxied worker's first patch until `meanwhile` has run. */
  function freezeAtPatch(meanwhile) {
    cluster.proxy.judge = async ({ method }) => {
      if (method !== 'PATCH') return;
      cluster.proxy.judge = undefined;
      await meanwhile();
    };
  }

  test('a frozen worker that wakes overwrites no higher attempt', async () => {
    const { workload, object } = await placed();
    const worker = await proxiedWorker();
    freezeAtPatch(() => roll(workload, 2, { A: 'new' }));
    await launch(workload, 1, { A: 'old' }, { worker });

    expect((await worker.observe(workload)).intent.attempt).toBe(2);
    expect(cluster.podsEver(object).map(({ env }) => env.A)).toEqual([undefined, 'new']);
  });

  test('a workload that is deleted during a patch is not recreated', async () => {
    const { workload, object } = await placed();
    const worker = await proxiedWorker();
    freezeAtPatch(() => cluster.admin.delete(object));
    await launch(workload, 1, {}, { worker });

    await expect(cluster.admin.get(object)).rejects.toThrow('404');
    expect(await worker.observe(workload)).toMatchObject({
      phase: 'idle',
      detail: expect.stringContaining('missing'),
    });
  });

  test('several workers with the same attempt patch once', async () => {
    const { workload, object } = await placed();
    const workers = [runtime, await proxiedWorker(), await proxiedWorker()];
    await Promise.all(workers.map((worker) => launch(workload, 1, {}, { worker })));
    expect((await cluster.admin.get(object)).metadata.generation).toBe(2);
  });

  test('a settled workload is observed without a request, and an apply never from before it', async () => {
    const { workload } = await placed();
    await roll(workload, 1, {});
    cluster.proxy.requests.length = 0;
    const worker = await proxiedWorker();
    await reaches(workload, { phase: 'done' }, worker);
    await eventually(() => expect(cluster.proxy.requests).toHaveLength(6));
    await worker.observe(workload);
    expect(cluster.proxy.requests).toHaveLength(6);

    cluster.proxy.stallWatches();
    const intent = await launch(workload, 2, { CRASH: '1' }, { worker });
    expect(await worker.observe(workload)).toMatchObject({ intent, phase: 'progressing' });

    cluster.proxy.judge = () => 503;
    cluster.proxy.cutConnections();
    await reaches(workload, { phase: 'waiting' }, worker);
    expect(worker.notice()).toContain('Kubernetes');
    const { attempt } = await roll(workload, 3, {});
    cluster.proxy.judge = undefined;
    await reaches(workload, { intent: { attempt }, phase: 'done' }, worker);
  });

  test('a restart and its pruning search the namespace only for Secrets', async () => {
    const { workload } = await placed();
    await roll(workload, 1, { A: 'old' });
    const worker = await proxiedWorker();
    await reaches(workload, { phase: 'done' }, worker);
    cluster.proxy.requests.length = 0;

    const { revision } = await roll(workload, 2, { A: 'new' }, { worker });
    await eventually(async () => {
      await worker.prune(workload, [revision]);
      expect(await revisionsOf(workload)).toEqual([revision]);
    });
    const searches = cluster.proxy.requests.filter(({ path }) => /namespaces.*labelSelector/.test(path));
    expect(new Set(searches.map(({ path }) => /(\w+)\?/.exec(path)[1]))).toEqual(new Set(['secrets']));
  });

  test('brief throttling is waited out, and no error quotes an answer', async () => {
    const worker = await proxiedWorker();
    const workload = newWorkload();
    const statuses = [429, undefined, 500];
    cluster.proxy.judge = ({ method }) => (method === 'POST' ? statuses.shift() : undefined);
    await worker.publish(workload, revisionOf({}));
    expect(await worker.has(workload, revisionOf({}).id)).toBe(true);

    const error = await worker.publish(workload, revisionOf({ KEY: 'hunter2' })).catch((thrown) => thrown);
    expect(error.message).toContain('500');
    expect(inspect(error, { depth: null })).not.toContain('hunter2');
  });

  test('a patch that the cluster refuses is a failure', async () => {
    const { workload } = await placed();
    await launch(workload, 1, {}, { image: '' });
    expect(await runtime.observe(workload)).toMatchObject({
      phase: 'failed',
      detail: expect.stringContaining('422'),
    });
    await roll(workload, 2, {});
  });

  test('a 403, as a starting API server gives, is a failure only once it has lasted', async () => {
    const { workload } = await placed();
    const worker = await proxiedWorker();
    const refused = async () => {
      await launch(workload, 1, {}, { worker });
      const { phase, detail } = await worker.observe(workload);
      expect(detail).toContain('403');
      return phase;
    };
    cluster.proxy.judge = ({ method }) => (method === 'PATCH' ? 403 : undefined);
    expect([await refused(), await refused()]).toEqual(['progressing', 'progressing']);

    vi.setSystemTime(Date.now() + 30_000);
    onTestFinished(vi.useRealTimers);
    expect(await refused()).toBe('failed');
  });

  test('a Secret that loses a race does not count as published', async () => {
    const worker = await proxiedWorker();
    const workload = newWorkload();
    await worker.publish(workload, revisionOf({}));
    await worker.publish(workload, revisionOf({}));

    cluster.proxy.judge = ({ method }) => (method === 'POST' ? 409 : undefined);
    await expect(worker.publish(workload, revisionOf({ A: 'a' }))).rejects.toThrow('409');
  });

  test('a namespace and a workload that appear later are noticed', async () => {
    const workload = newWorkload({ namespace: 'late' });
    const { revision } = await launch(workload, 1, {});
    expect(await runtime.has(workload, revision)).toBe(false);
    expect(await runtime.observe(workload)).toEqual({
      phase: 'idle',
      detail: expect.stringContaining('missing'),
      pods: [],
    });
    await runtime.prune(workload, []);
    await runtime.remove(newWorkload({ namespace: 'late' }));

    await cluster.namespace('late');
    expect(changed).not.toContain(workload.id);
    await cluster.run(objectFor(workload));
    await eventually(() => expect(changed).toContain(workload.id));
    await roll(workload, 1, {});
  });

  test('a namespace without the role bindings is refused, with advice', async () => {
    await cluster.namespace('unbound', { bound: false });
    await expect(launch(newWorkload({ namespace: 'unbound' }), 1, {})).rejects.toThrow(/403.*role bindings/);
  });

  const partition = { updateStrategy: { rollingUpdate: { partition: 1 } } };
  test.for([
    ['paused', 'Deployment', { paused: true }, { paused: false }],
    ['scaled to zero', 'Deployment', { replicas: 0 }, { replicas: 1 }],
    ['OnDelete', 'StatefulSet', { updateStrategy: { type: 'OnDelete', rollingUpdate: null } }],
    ['partition', 'StatefulSet', partition, { updateStrategy: { rollingUpdate: { partition: 0 } } }],
  ])('%s is named as idle, and completes later', async ([word, kind, hold, release]) => {
    const { workload, object } = await placed(kind);
    await cluster.admin.patch(object, { spec: hold });
    const intent = await launch(workload, 1, {});
    await reaches(workload, { intent, phase: 'idle', detail: expect.stringContaining(word) });

    changed.clear();
    await (release
      ? cluster.admin.patch(object, { spec: release })
      : cluster.admin.delete(cluster.pods(object)[0].pod));
    await reaches(workload, { intent, phase: 'done' });
    expect(changed).toContain(workload.id);
  });

  test('two controllers with the same labels are both left alone', async () => {
    const { workload, object } = await placed();
    await cluster.run(objectFor(workload, 'StatefulSet'));
    await launch(workload, 1, {});
    expect(await runtime.observe(workload)).toMatchObject({
      phase: 'idle',
      detail: expect.stringContaining('both'),
    });
    expect((await cluster.admin.get(object)).metadata.generation).toBe(1);
  });

  test.for(KINDS)('a stopped %s starts with as many pods as it had, on the new revision', async (kind) => {
    const { workload, object } = await placed(kind, { spec: { replicas: 2 } });
    await roll(workload, 1, { A: '1' });
    for (const attempt of [2, 3]) await runtime.apply(workload, { attempt, state: 'stopped' });
    await reaches(workload, { phase: 'done', pods: [] });

    expect((await roll(workload, 4, { A: '2' })).pods).toHaveLength(2);
    expect((await roll(workload, 5, { A: '3' })).pods).toHaveLength(2);
    await cluster.admin.patch(object, { spec: { replicas: 3 } });
    expect((await roll(workload, 6, { A: '4' })).pods).toHaveLength(3);
    expect(cluster.podsEver(object).filter(({ env }) => env?.A === '1')).toHaveLength(2);
  });

  test.for([
    ['a deleted sidecar', (object) => patchPod(object, { initContainers: null })],
    ['a replaced object', (object) => cluster.admin.replace(object)],
  ])('%s is repaired three times, and then reported', async ([, undo]) => {
    const { workload, object } = await placed();
    await roll(workload, 1, {});
    for (let repairs = 0; repairs < 3; repairs += 1) {
      await undo(object);
      await eventually(async () => expect((await runtime.observe(workload)).intent).toBeUndefined());
      await roll(workload, 1, {});
    }
    await undo(object);
    await launch(workload, 1, {});
    await reaches(workload, { phase: 'failed', detail: expect.stringContaining('keeps undoing') });
    expect((await templateOf(object)).spec.initContainers).toBeUndefined();
    await roll(workload, 2, {});
  });

  test('a pod that lacks its Secret calls for the revision again', async () => {
    const { workload, object } = await placed('StatefulSet');
    await roll(workload, 1, { A: 'a' });
    await cluster.admin.request(
      'DELETE',
      `/api/v1/namespaces/${NAMESPACE}/secrets?labelSelector=outfall.dev/workload=${workload.id}`,
    );
    await cluster.admin.delete(cluster.pods(object)[0].pod);
    await reaches(workload, { detail: expect.stringContaining('Secret has been deleted') });
    await roll(workload, 1, { A: 'a' });
  });

  test('pruning spares what is kept, and what a pod or a template needs', async () => {
    const { workload } = await placed();
    await roll(workload, 1, { A: 'gone' });
    const running = await roll(workload, 2, { A: 'runs' });
    const kept = revisionOf({ A: 'kept' });
    await runtime.publish(workload, kept);
    const starting = await launch(workload, 3, { CRASH: '1' });

    await runtime.prune(workload, [kept.id]);
    expect(await revisionsOf(workload)).toEqual([running.revision, kept.id, starting.revision].sort());
    expect(
      (await cluster.secrets(NAMESPACE)).find(({ metadata }) => metadata.name.endsWith(kept.id)).immutable,
    ).toBe(true);
  });

  test('removal leaves the template as the platform made it, and a late patch cannot undo that', async () => {
    const { workload, object } = await placed();
    const original = await templateOf(object);
    await roll(workload, 1, { A: 'a' });
    await removed(workload);
    expect(await runtime.remove(workload)).toBeUndefined();
    expect((await cluster.admin.get(object)).metadata.labels).not.toHaveProperty(['outfall.dev/workload']);
    expect(await revisionsOf(workload)).toEqual([]);

    await launch(workload, 2, { A: 'late' });
    expect(await templateOf(object)).toEqual(original);
  });

  test.for(KINDS)(
    'removal ends the pods of a %s without starting any, and a namesake gets as many',
    async (kind) => {
      const { workload, object } = await placed(kind, { spec: { replicas: 2 } });
      await roll(workload, 1, { A: 'a' });
      await removed(workload);
      await eventually(() => expect(cluster.pods(object)).toEqual([]));
      expect(cluster.podsEver(object)).toHaveLength(4);

      const namesake = newWorkload({ database: workload.database });
      expect((await roll(namesake, 1, { B: 'b' })).pods).toHaveLength(2);
    },
  );

  test('removal keeps the Secret until the pod that runs on it has ended', async () => {
    const { workload, object } = await placed();
    const { revision } = await roll(workload, 1, { A: 'a' });
    const { pod } = cluster.podsEver(object).at(-1);
    await cluster.admin.patch(pod, { metadata: { finalizers: ['example.com/slow'] } });
    await eventually(async () =>
      expect(await runtime.remove(workload)).toMatchObject({
        phase: 'progressing',
        detail: expect.stringContaining('ending'),
        pods: [{ revision }],
      }),
    );
    expect(await revisionsOf(workload)).toEqual([revision]);

    await cluster.admin.patch(pod, { metadata: { finalizers: null } });
    await removed(workload);
    expect(await revisionsOf(workload)).toEqual([]);
  });

  const stopped = async (workload) => {
    await runtime.apply(workload, { attempt: 2, state: 'stopped' });
    await reaches(workload, { phase: 'done', pods: [] });
  };
  test.for([
    ['a stop', stopped],
    ['a removal', removed],
  ])('%s ends a StatefulSet whose pods are all broken', async ([, end]) => {
    const { workload, object } = await placed('StatefulSet', { spec: { replicas: 3 } });
    await roll(workload, 1, {});
    const status = { conditions: [{ type: 'Ready', status: 'False' }] };
    for (const { pod } of cluster.pods(object)) await cluster.admin.patch(pod, { status }, '/status');
    await eventually(async () =>
      expect((await cluster.admin.get(object)).status.readyReplicas).toBeUndefined(),
    );

    await end(workload);
    await eventually(() => expect(cluster.pods(object)).toEqual([]));
  });

  test('neither a stop nor a removal scales down a StatefulSet that would lose its volumes', async () => {
    const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const spec = {
      persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' },
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
    };
    const { workload, object } = await placed('StatefulSet', { spec });
    await roll(workload, 1, {});
    const detail = expect.stringContaining('would delete its volumes');

    await runtime.apply(workload, { attempt: 2, state: 'stopped' });
    expect(await runtime.observe(workload)).toMatchObject({ phase: 'failed', detail });
    expect(await runtime.remove(workload)).toMatchObject({ phase: 'idle', detail });
    expect((await cluster.admin.get(object)).spec.replicas).toBe(1);
  });

  test("only a workload that was serving on the platform's template can go back to it", async () => {
    const { workload } = await placed();
    await launch(workload, 1, { CRASH: '1' });
    expect(runtime.canDetach(workload)).toBe(true);
    await stopped(workload);
    await launch(workload, 3, { CRASH: '1' });
    expect(runtime.canDetach(workload)).toBe(false);

    const unborn = newWorkload();
    await cluster.admin.create(objectFor(unborn, 'Deployment', { spec: { replicas: 0 } }));
    await eventually(async () => {
      const intent = await launch(unborn, 1, { CRASH: '1' });
      expect(await runtime.observe(unborn)).toMatchObject({ intent });
    });
    expect(runtime.canDetach(unborn)).toBe(false);
  });

  test.for(KINDS)('a detached %s keeps the pod that was never replaced', async (kind) => {
    const { workload, object } = await placed(kind, { spec: { replicas: 2 } });
    const original = await templateOf(object);
    await launch(workload, 1, { CRASH: '1' });
    await reaches(workload, { detail: expect.stringContaining('CrashLoopBackOff') });

    const intent = { attempt: 2, state: 'detached' };
    await runtime.detach(workload, intent);
    await reaches(workload, { intent, phase: 'done', pods: [] });
    await launch(workload, 1, { CRASH: '1' });
    expect(await templateOf(object)).toEqual(original);
    expect(cluster.podsEver(object)[0].isGone).toBeUndefined();
  });

  test('a namesake takes over, and the earlier workload touches nothing of it', async () => {
    const { workload: earlier, object } = await placed();
    await roll(earlier, 9, { OLD: 'old' });
    const namesake = newWorkload({ database: earlier.database });
    const { revision } = await roll(namesake, 1, { NEW: 'new' });

    await launch(earlier, 10, { OLD: 'older' });
    await removed(earlier);
    expect(newestEnv(object)).toEqual({ NEW: 'new' });
    expect((await templateOf(object)).metadata.annotations[REVISION]).toBe(revision);
    expect([await revisionsOf(earlier), await revisionsOf(namesake)]).toEqual([[], [revision]]);
  });

  test('two organizations in one namespace stay apart', async () => {
    const { workload, object } = await placed();
    const neighbour = newWorkload({ organization: 'other', database: workload.database });
    const theirs = await cluster.run(objectFor(neighbour));
    await roll(workload, 1, { OWNER: 'acme' });
    await roll(neighbour, 1, { OWNER: 'other' });
    expect([object, theirs].map(newestEnv)).toEqual([{ OWNER: 'acme' }, { OWNER: 'other' }]);
  });
});
