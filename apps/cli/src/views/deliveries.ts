import type { WorkloadDeliveries } from '@outfall/client';
import { SIGNALS } from '@outfall/domain';
import { table } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';
import { toTheSecond } from './history.ts';

type Pod = WorkloadDeliveries['pods'][number];
type Delivery = Extract<Pod, { known: true }>['deliveries'][number];

interface Row {
  readonly backend: string;
  readonly signal: string;
  readonly delivery?: Pick<Delivery, 'sent' | 'failed' | 'queuedBytes'>;
  readonly status: Text;
}

export function onlyBackend(workloads: readonly WorkloadDeliveries[], name: string): WorkloadDeliveries[] {
  const fits = (backend: string): boolean => backend.toUpperCase() === name.trim().toUpperCase();
  return workloads
    .map((workload) => ({
      ...workload,
      backends: workload.backends.filter((backend) => fits(backend.name)),
      pods: workload.pods.map((pod) =>
        pod.known ? { ...pod, deliveries: pod.deliveries.filter(({ backend }) => fits(backend)) } : pod,
      ),
    }))
    .filter(
      ({ backends, pods }) =>
        backends.length > 0 || pods.some((pod) => pod.known && pod.deliveries.length > 0),
    );
}

export function deliveryLines(workloads: readonly WorkloadDeliveries[]): Text[] {
  return workloads
    .flatMap((workload) => [
      '',
      paint('bold', workload.uri),
      ...explain(workload).map((line) => ['  ', line]),
    ])
    .slice(1);
}

function explain(workload: WorkloadDeliveries): Text[] {
  const { state, pending, backends, pods } = workload;
  const inactive = backends
    .filter(({ active }) => !active)
    .map(({ name, problem = '' }) => paint('yellow', `${name} is inactive. ${problem}`));
  if (state === 'stopped') return ['It is stopped, so it sends nothing.', ...inactive];
  return [
    ...(pending
      ? [paint('yellow', 'It is waiting for a restart, and sends with its earlier settings until then.')]
      : []),
    ...inactive,
    ...(pods.length === 0 ? [paint('yellow', 'It has no pod, so it sends nothing.')] : []),
    ...pods.flatMap((pod) => [...(pods.length > 1 ? [`Pod ${pod.pod}`] : []), ...podLines(workload, pod)]),
  ];
}

function podLines(workload: WorkloadDeliveries, pod: Pod): Text[] {
  if (!pod.known) return [paint('yellow', pod.reason)];
  return table(rowsOf(workload, pod.deliveries), {
    BACKEND: ({ backend }) => backend,
    SIGNAL: ({ signal }) => signal,
    SENT: ({ delivery }) => `${delivery?.sent ?? 0}`,
    FAILED: ({ delivery }) => `${delivery?.failed ?? 0}`,
    QUEUED: ({ delivery }) => `${delivery?.queuedBytes ?? 0} B`,
    STATUS: ({ status }) => status,
  });
}

/** A pod that has not restarted still sends to a removed backend, so both lists count. */
function rowsOf({ backends, pending }: WorkloadDeliveries, deliveries: readonly Delivery[]): Row[] {
  const active = backends.filter(({ active }) => active).map(({ name }) => name);
  const names = new Set([...active, ...deliveries.map(({ backend }) => backend)]);
  return [...names].flatMap((backend) =>
    SIGNALS.map((signal) => {
      const delivery = deliveries.find((one) => one.backend === backend && one.signal === signal);
      const isWaiting = pending && !deliveries.some((one) => one.backend === backend);
      const isRouted = backends.some(({ name, signals }) => name === backend && signals.includes(signal));
      const silence = isRouted ? idle(signal, isWaiting) : 'not sent: no endpoint for this signal';
      return {
        backend,
        signal,
        delivery,
        status: (delivery && verdictOn(delivery)) ?? paint('dim', silence),
      };
    }),
  );
}

function verdictOn({ sent, failed, queuedBytes, lastError }: Delivery): Text | undefined {
  if (lastError) {
    const { at, message, retrying } = lastError;
    const recovered = retrying && queuedBytes === 0 && failed === 0;
    const outcome = recovered ? 'recovered' : retrying && queuedBytes > 0 ? 'retrying' : 'dropped';
    return paint(recovered ? 'green' : 'red', `${outcome}; last error at ${toTheSecond(at)}: ${message}`);
  }
  if (failed > 0) return paint('red', 'dropped, and the collector has not said why');
  if (queuedBytes > 0) return 'sending';
  return sent > 0 ? paint('green', 'ok') : undefined;
}

function idle(signal: string, isWaiting: boolean): string {
  if (isWaiting) return 'nothing sent; waiting for a restart';
  return signal === 'traces' ? 'nothing to send yet, or all sampled out' : 'nothing to send yet';
}
