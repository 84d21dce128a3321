import { type BuiltinTarget, type CollectorInputs, renderCollectorConfig } from '@outfall/collector-config';
import { type Ports, Secret, type WorkloadRef } from '@outfall/domain';
import type { Keyring } from '@outfall/keyring';
import type { Revision } from '@outfall/runtime';
import type { Inputs } from './inputs.ts';

/** What the operator's settings add to every revision. */
export interface Site {
  readonly host: CollectorInputs['host'];
  readonly applicationScope: string;
  readonly sidecar?: Revision['sidecar'];
  builtin(workload: WorkloadRef): BuiltinTarget;
}

export interface Rendered {
  readonly revision: Revision;
  /** A keyed digest of what the tenant decides. Unlike the revision's id, it outlasts an upgrade. */
  readonly inputs: string;
}

export function collectorConfig(
  site: Site,
  { workload, backends, credentials }: Pick<CollectorInputs, 'workload' | 'backends' | 'credentials'>,
  ports: Ports,
): string {
  const { host, applicationScope } = site;
  const builtin = site.builtin(workload);
  return renderCollectorConfig({ workload, backends, credentials, builtin, ports, host, applicationScope });
}

export function render(keyring: Keyring, site: Site, inputs: Inputs, ports: Ports): Rendered {
  const { sidecar } = site;
  const collector = collectorConfig(site, inputs, ports);
  const environment = new Map([...inputs.variables, ...collectorVariables(ports)]);
  // Or a database's token could test a guess at an inherited value: override it, and see if the revision stays.
  const own = inputs.confined.filter((key) => inputs.credentials.has(key) || inputs.variables.has(key));
  // JSON holds no raw line break, so the parts cannot run together.
  const digest = (purpose: string, ...json: string[]): string =>
    keyring.digest(`${purpose}/${inputs.workload.id}`, [...json, ...own].join('\n')).toString('hex', 0, 8);

  return {
    revision: {
      id: digest('revision', collector, JSON.stringify([reveal(environment), sidecar])),
      collector: new Secret(collector),
      environment,
      sidecar,
    },
    inputs: digest(
      'inputs',
      JSON.stringify([choicesOf(inputs), reveal(inputs.credentials), reveal(inputs.variables)]),
    ),
  };
}

/** With `always_on`, a parent that was not sampled cannot hide an error from the collector. */
function collectorVariables({ http }: Ports): [string, Secret][] {
  return [
    ['OTEL_EXPORTER_OTLP_ENDPOINT', new Secret(`http://127.0.0.1:${http}`)],
    ['OTEL_EXPORTER_OTLP_PROTOCOL', new Secret('http/protobuf')],
    ['OTEL_TRACES_SAMPLER', new Secret('always_on')],
  ];
}

/** Leaves out where a setting came from, and what Outfall adds to it. */
function choicesOf({ backends }: Inputs): unknown[] {
  return backends
    .filter(({ active }) => active)
    .map(({ name, samplingRatio, compression, timeoutMs, temporality, routes }) => [
      [name, samplingRatio, compression, timeoutMs, temporality],
      Object.entries(routes).map(([signal, { protocol, target, tls }]) => [signal, protocol, target, tls]),
    ]);
}

function reveal(values: ReadonlyMap<string, Secret>): [string, string][] {
  return [...values].map(([key, value]) => [key, value.reveal()]);
}
