import { BUILTIN_BACKEND, type Signal } from '@outfall/domain';
import { backendExporter } from './backend-exporter.ts';
import { builtinExporter, builtinExtensions } from './builtin-exporter.ts';
import { type Capacity, capacity } from './capacity.ts';
import { queue } from './delivery.ts';
import type { Destination } from './destination.ts';
import type { CollectorInputs } from './inputs.ts';
import { intake } from './intake.ts';
import { logPipelines } from './log-pipelines.ts';
import { metricPipelines } from './metric-pipelines.ts';
import { assemble } from './pipeline.ts';
import { healthCheck, selfTelemetry } from './self-telemetry.ts';
import { stampStoredTime } from './stored-time.ts';
import { tracePipelines } from './trace-pipelines.ts';

/** A workload's whole collector config, as JSON. docs/collector.md explains its shape. */
export function renderCollectorConfig(inputs: CollectorInputs): string {
  const room = capacity(
    inputs.backends.filter(({ active, name }) => active && name !== BUILTIN_BACKEND).length,
  );
  const entry = intake(inputs, room);
  const traces = destinations(inputs, 'traces', room);
  const logs = destinations(inputs, 'logs', room);
  const pipelines = [
    ...tracePipelines(entry, traces),
    ...metricPipelines(entry, destinations(inputs, 'metrics', room), inputs.applicationScope),
    ...logPipelines(entry, logs),
    ...[...traces, ...logs].flatMap(({ onward }) => onward ?? []),
  ];
  const extensions = [healthCheck(inputs), ...builtinExtensions(inputs)];
  return assemble(pipelines, extensions, selfTelemetry(inputs));
}

function destinations(
  { backends, builtin, credentials }: CollectorInputs,
  signal: Signal,
  room: Capacity,
): Destination[] {
  // Sorted, so that the order in which backends are listed cannot change a revision.
  const active = backends.filter((backend) => backend.active).sort((a, b) => (a.name < b.name ? -1 : 1));

  return active.flatMap((backend) => {
    const isBuiltin = backend.name === BUILTIN_BACKEND;
    const exporter = isBuiltin
      ? builtinExporter(builtin, signal, queue(room, backend, signal))
      : backendExporter(backend, signal, credentials, queue(room, backend, signal));
    if (!exporter) return [];
    const isReadFromFile = isBuiltin && builtin.kind === 'files' && signal !== 'metrics';
    return [{ backend, ...(isReadFromFile ? stampStoredTime(signal, exporter) : { exporter }) }];
  });
}
