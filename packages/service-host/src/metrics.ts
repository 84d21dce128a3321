import { Counter, collectDefaultMetrics, Registry } from 'prom-client';
import type { Host } from './host.ts';

/** No label ever names a tenant, because `/metrics` needs no token. */
export function createMetrics(): Registry {
  const register = new Registry();
  // The default of 10 ms keeps an idle process awake.
  collectDefaultMetrics({ register, eventLoopMonitoringPrecision: 500 });
  return register;
}

/** A counter that the services of one process share, each under its own label. */
export function serviceCounter({ metrics, service }: Host, name: string, help: string): Counter.Internal {
  const counter =
    (metrics.getSingleMetric(name) as Counter | undefined) ??
    new Counter({ name, help, labelNames: ['service'], registers: [metrics] });
  counter.inc({ service }, 0);
  return counter.labels({ service });
}
