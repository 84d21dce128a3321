import { setTimeout as sleep } from 'node:timers/promises';
import type { Accepted } from '@outfall/contract';
import { startKubelet } from '@outfall/testkit/kubelet';
import { startControlPlane } from '@outfall/testkit/kubernetes';
import type { KubernetesAdmin } from '@outfall/testkit/kubernetes-admin';
import { startKubernetesProxy } from '@outfall/testkit/kubernetes-proxy';
import { controller } from '@outfall/testkit/platform';
import pLimit from 'p-limit';
import type { Bench } from './bench.ts';
import { targetsOf } from './contenders/contender.ts';
import { startOutfall } from './contenders/outfall.ts';
import { count } from './contenders/query.ts';
import { usageOf } from './process-usage.ts';
import { figure, printTable } from './report.ts';
import { lastEffectMs } from './restarts.ts';

const SIZES = [100, 1000];
const POLL_MS = 250;
const NAMESPACE = 'org0';

/** One organization's change to all its workloads, on a real control plane whose pods are ready at once. */
export async function kubernetes(bench: Bench): Promise<void> {
  const columns: Record<string, number>[] = [];
  for (const size of SIZES) columns.push(await measure(bench, size));
  printTable(
    'Kubernetes',
    ['Workloads', ...SIZES.map(figure)],
    Object.keys(columns[0] ?? {}).map((name) => [
      name,
      ...columns.map((figures) => figure(figures[name] ?? 0)),
    ]),
  );
}

async function measure(bench: Bench, workloads: number): Promise<Record<string, number>> {
  const { admin, kubeconfig, stop } = await startControlPlane();
  const [kubelet, proxy] = await Promise.all([startKubelet(admin), startKubernetesProxy(admin)]);
  await admin.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } });
  const databaseUrl = await bench.database();
  const outfall = await startOutfall({
    databaseUrl,
    env: {
      OUTFALL_RUNTIME: 'kubernetes',
      OUTFALL_BUILTIN: 'none',
      OUTFALL_DEBOUNCE_MS: '0',
      KUBECONFIG: await kubeconfig(admin.token, proxy.url),
    },
  });
  const haveAll = async (type: string): Promise<boolean> =>
    (await count(databaseUrl, `events where type = 'outfall.${type}.v1'`)) === workloads;

  // Created at zero and scaled up, which saves each a pod.
  const targets = targetsOf(1, workloads);
  const objects = targets.map(({ database }) =>
    controller('StatefulSet', NAMESPACE, `${NAMESPACE}:${database}`, { spec: { replicas: 0 } }),
  );
  const few = pLimit(8);
  await few.map(objects, (object) => admin.create(object));
  await outfall.create(targets);
  await outfall.quiet?.();
  await few.map(objects, (object) => admin.patch(object, { spec: { replicas: 1 } }));
  while (!(await haveAll('start.completed'))) await sleep(POLL_MS);

  const before = { own: usageOf(outfall.process.pid).cpuMs, apiServer: await cpuMsOf(admin) };
  proxy.requests.length = 0;
  const { position } = await outfall.call<Accepted>('PATCH', `/v1/orgs/${NAMESPACE}/secrets`, {
    set: { REGION: 'eu' },
  });
  await outfall.quiet?.();
  if (!(await haveAll('restart.completed'))) throw new Error('Not every workload was restarted once.');

  const own = usageOf(outfall.process.pid);
  const apiServerMs = (await cpuMsOf(admin)) - before.apiServer;
  const seconds = async (type: string): Promise<number> =>
    Number((await lastEffectMs(databaseUrl, type, [position]))[0]) / 1000;
  const figures = {
    'To every Secret published, s': await seconds('config.published'),
    'To every patch sent, s': await seconds('restart.sent'),
    'To every restart completed, s': await seconds('restart.completed'),
    "Outfall's API requests per workload": proxy.requests.length / workloads,
    "Outfall's CPU per workload, ms": (own.cpuMs - before.own) / workloads,
    "The API server's CPU per workload, ms": apiServerMs / workloads,
    "Outfall's peak memory, MB": own.peakMb,
  };
  await Promise.all([outfall.stop(), kubelet.stop()]);
  proxy.close();
  await stop();
  return figures;
}

async function cpuMsOf(admin: KubernetesAdmin): Promise<number> {
  const metrics = await admin.request<string>('GET', '/metrics');
  return 1000 * Number(/^process_cpu_seconds_total (\S+)/m.exec(metrics)?.[1]);
}
