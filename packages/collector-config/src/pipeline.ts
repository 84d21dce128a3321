import type { Signal } from '@outfall/domain';
import { escapedJson } from './expansion.ts';

/** A receiver, processor, exporter, connector or extension. Components with one id have one config. */
export interface Component {
  readonly id: string;
  readonly config: object;
  /** The config as text, where that has been worked out beforehand. */
  readonly json?: string;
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

/** For a large component that is the same in every config, and would take most of the time to render each. */
export function renderedOnce(component: Component): Component {
  return { ...component, json: escapedJson(component.config) };
}

/** Lays pipelines out as the JSON that the collector wants, declaring only the components that they use. */
export function assemble(
  pipelines: readonly Pipeline[],
  extensions: readonly Component[],
  telemetry: object,
): string {
  // A signal that goes nowhere is still accepted, or the application would log an error for each batch.
  const exportersOf = ({ exporters }: Pipeline): readonly Component[] =>
    exporters.length > 0 ? exporters : [NOWHERE];
  const isConnector = ({ id }: Component): boolean => id.startsWith(FORWARD);
  const receivers = pipelines.map(({ receiver }) => receiver);

  return joinMembers({
    receivers: declare(receivers.filter((receiver) => !isConnector(receiver))),
    processors: declare(pipelines.flatMap(({ processors }) => processors)),
    connectors: declare(receivers.filter(isConnector)),
    exporters: declare(pipelines.flatMap(exportersOf).filter((exporter) => !isConnector(exporter))),
    extensions: declare(extensions),
    service: escapedJson({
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
    }),
  });
}

function declare(components: readonly Component[]): string {
  const members: Record<string, string> = {};
  for (const { id, config, json } of components) members[id] ??= json ?? escapedJson(config);
  return joinMembers(members);
}

function joinMembers(jsonByName: Readonly<Record<string, string>>): string {
  const members = Object.entries(jsonByName).map(([name, json]) => `${JSON.stringify(name)}:${json}`);
  return `{${members.join()}}`;
}

function ids(components: readonly Component[]): string[] {
  return components.map(({ id }) => id);
}
