import { type Backend, BUILTIN_BACKEND } from '@outfall/domain';
import { type Destination, exportersOf, groupDestinations } from './destination.ts';
import { type Intake, SPLIT_METRICS } from './intake.ts';
import { filter, quoted, transform } from './ottl.ts';
import { type Component, forward, type Pipeline } from './pipeline.ts';

type Treatment = 'unchanged' | 'application' | 'delta' | 'delta-only';

/**
 * `auto` counts a series' first point only if the series began after the collector did. An application
 * can outlive its collector, and the total so far would then be counted a second time.
 */
const TO_DELTA: Component = {
  id: 'cumulative_to_delta',
  config: { initial_value: 'auto', max_staleness: '1h' },
};

/** A sum that can fall, such as a queue's length, stays cumulative under the delta preference. */
const LEVELS_TO_GAUGES = transform('levels', {
  metrics: [
    {
      context: 'metric',
      statements: [
        'convert_sum_to_gauge() where metric.type == METRIC_DATA_TYPE_SUM and metric.aggregation_temporality == AGGREGATION_TEMPORALITY_CUMULATIVE',
      ],
    },
  ],
});

export function metricPipelines(
  { receiver, processors, mask }: Intake,
  destinations: readonly Destination[],
  applicationScope: string,
): Pipeline[] {
  const steps: Record<Treatment, Component[]> = {
    unchanged: [],
    application: [filter('libraries', 'metrics', `scope.name != ${quoted(applicationScope)}`)],
    delta: [TO_DELTA],
    'delta-only': [TO_DELTA, LEVELS_TO_GAUGES],
  };
  const branches = [...groupDestinations(destinations, treatment)].map(
    ([name, group]): Pipeline => ({
      id: `metrics/${name}`,
      receiver: forward('metrics'),
      processors: steps[name],
      exporters: exportersOf(group),
    }),
  );
  const exporters = branches.length > 0 ? [forward('metrics')] : [];
  return [
    // Masking adds up points of a metric, so it must see them before they are split.
    { id: 'metrics', receiver, processors: [...processors, mask, SPLIT_METRICS], exporters },
    ...branches,
  ];
}

function treatment({ name, temporality, routes }: Backend): Treatment {
  if (name === BUILTIN_BACKEND) return 'application';
  if (temporality === 'cumulative') return 'unchanged';
  return routes.metrics?.deltaOnly ? 'delta-only' : 'delta';
}
