import type { Signal } from '@outfall/domain';

/** A receiver, processor, exporter, connector or extension. Components with one id have one config. */
export interface Component {
  readonly id: string;
  readonly config: object;
}

export interface Pipeline {
  readonly id: Signal | `${Signal}/${string}`;
  readonly receiver: Component;
  readonly processors: readonly Component[];
  readonly exporters: readonly Component[];
}

const FORWARD = 'forward/';
const NOWHERE: Component = { id: 'nop', config: {} };

/** Joins pipelines: an exporter of one, and the receiver of others. */
export function forward(name: string): Component {
  return { id: FORWARD + name, config: {} };
}

/** Lays pipelines out as the collector wants them, declaring only the components that they use. */
export function assemble(
  pipelines: readonly Pipeline[],
  extensions: readonly Component[],
  telemetry: object,
): object {
  // A signal that goes nowhere is still accepted, or the application would log an error for each batch.
  const exportersOf = ({ exporters }: Pipeline): readonly Component[] =>
    exporters.length > 0 ? exporters : [NOWHERE];
  const isConnector = ({ id }: Component): boolean => id.startsWith(FORWARD);
  const receivers = pipelines.map(({ receiver }) => receiver);

  return {
    receivers: declare(receivers.filter((receiver) => !isConnector(receiver))),
    processors: declare(pipelines.flatMap(({ processors }) => processors)),
    connectors: declare(receivers.filter(isConnector)),
    exporters: declare(pipelines.flatMap(exportersOf).filter((exporter) => !isConnector(exporter))),
    extensions: declare(extensions),
    service: {
      extensions: ids(extensions),
      telemetry,
      pipelines: Object.fromEntries(
        pipelines.map((pipeline) => [
          pipeline.id,
          {
            receivers: [pipeline.receiver.id],
            processors: ids(pipeline.processors),
            exporters: ids(exportersOf(pipeline)),
          },
        ]),
      ),
    },
  };
}

function declare(components: readonly Component[]): object {
  return Object.fromEntries(components.map(({ id, config }) => [id, config]));
}

function ids(components: readonly Component[]): string[] {
  return components.map(({ id }) => id);
}
