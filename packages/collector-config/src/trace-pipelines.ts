import { type Destination, exportersOf, groupDestinations } from './destination.ts';
import { type Intake, SPLIT, SPLIT_SAMPLED } from './intake.ts';
import { forward, type Pipeline } from './pipeline.ts';
import { HIDE_REMOTE_FLAG, HIDE_REMOTE_PARENT, RESTORE_REMOTE_PARENT } from './remote-parent.ts';
import { GROUPING, percentage, sampler } from './sampler.ts';

const TO_GROUPING = forward('grouping');
const TO_SAMPLERS = forward('samplers');

export function tracePipelines(
  { receiver, processors, mask }: Intake,
  destinations: readonly Destination[],
): Pipeline[] {
  const whole = destinations.filter(({ backend }) => backend.samplingRatio === 1);
  const sampled = destinations.filter(({ backend }) => backend.samplingRatio < 1);
  const entry: Pipeline = {
    id: 'traces',
    receiver,
    processors: [...processors, SPLIT, mask],
    exporters: exportersOf(whole),
  };
  if (sampled.length === 0) return [entry];
  return [{ ...entry, exporters: [...entry.exporters, TO_GROUPING] }, ...samplingPipelines(sampled)];
}

function samplingPipelines(destinations: readonly Destination[]): Pipeline[] {
  const byPercent = groupDestinations(destinations, ({ samplingRatio }) => percentage(samplingRatio));
  return [
    {
      id: 'traces/grouping',
      receiver: TO_GROUPING,
      processors: [HIDE_REMOTE_FLAG, GROUPING, HIDE_REMOTE_PARENT],
      exporters: [TO_SAMPLERS],
    },
    ...[...byPercent].map(
      ([percent, group]): Pipeline => ({
        id: `traces/${percent}`,
        receiver: TO_SAMPLERS,
        processors: [sampler(percent, byPercent.size), RESTORE_REMOTE_PARENT, SPLIT_SAMPLED],
        exporters: exportersOf(group),
      }),
    ),
  ];
}
