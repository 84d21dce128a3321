import type { CollectorInputs } from './inputs.ts';
import { LOOPBACK } from './intake.ts';
import type { Component } from './pipeline.ts';

/** The kubelet and Outfall reach a pod at its address, never on its loopback. */
const STATUS_ADDRESSES: Record<CollectorInputs['host'], string> = { local: LOOPBACK, kubernetes: '0.0.0.0' };

export function healthCheck({ host, ports }: CollectorInputs): Component {
  return { id: 'health_check', config: { endpoint: `${STATUS_ADDRESSES[host]}:${ports.health}` } };
}

/** What `backend status` reads: counters for each exporter, and the reasons for failures on stderr. */
export function selfTelemetry({ host, ports }: CollectorInputs): object {
  const prometheus = {
    host: STATUS_ADDRESSES[host],
    port: ports.metrics,
    without_scope_info: true,
    without_type_suffix: true,
    without_units: true,
  };
  return {
    logs: {
      // A failure that will be retried is logged at `info`.
      level: 'info',
      encoding: 'json',
      disable_stacktrace: true,
      sampling: { enabled: true, tick: '10s', initial: 20, thereafter: 100 },
    },
    metrics: { level: 'normal', readers: [{ pull: { exporter: { prometheus } } }] },
  };
}
