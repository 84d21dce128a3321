import { POD_NAME_VARIABLE, POD_NAMESPACE_VARIABLE } from './environment.ts';
import { Expanded } from './expansion.ts';
import type { CollectorInputs } from './inputs.ts';
import { quoted, type StatementGroup, transform } from './ottl.ts';
import type { Component } from './pipeline.ts';

/** Prometheus and Loki read `pxt_db` as `pxt.db`, and Datadog ignores case, so those spellings go too. */
const RESERVED_KEYS = quoted(String.raw`(?i)^(pxt[\W_](org|db)|k8s[\W_](namespace|pod)[\W_]name)$`);

/** Deletes by pattern, because a key can be sent twice and setting it replaces only the first. */
function deleteClaims(context: string, field = 'attributes'): StatementGroup {
  return { context, statements: [`delete_matching_keys(${context}.${field}, ${RESERVED_KEYS})`] };
}

const SHARED = [deleteClaims('resource'), deleteClaims('scope')];
const TRACES = [...SHARED, deleteClaims('span'), deleteClaims('spanevent')];
const METRICS = [
  ...SHARED,
  deleteClaims('metric', 'metadata'),
  deleteClaims('datapoint'),
  deleteClaims('exemplar', 'filtered_attributes'),
];
const LOGS = [...SHARED, deleteClaims('log')];

/** Says on every resource whose it is, and removes whatever the pod claimed. */
export function identity({ workload, host }: CollectorInputs): Component {
  const { organization, database, service, namespace } = workload;
  const pod =
    host === 'kubernetes'
      ? [
          new Expanded(set('k8s.namespace.name', `\${env:${POD_NAMESPACE_VARIABLE}}`)),
          new Expanded(set('k8s.pod.name', `\${env:${POD_NAME_VARIABLE}}`)),
        ]
      : [
          set('k8s.namespace.name', namespace),
          set('k8s.pod.name', service ? `${database}-${service}` : database),
        ];
  const stamp = {
    context: 'resource',
    statements: [set('pxt.org', organization), set('pxt.db', database), ...pod],
  };

  return transform('identity', {
    traces: [...TRACES, stamp],
    metrics: [...METRICS, stamp],
    logs: [...LOGS, stamp],
  });
}

function set(key: string, value: string): string {
  return `set(resource.attributes["${key}"], ${quoted(value)})`;
}
