import { type Backend, SIGNALS, type Signal } from '@outfall/domain';
import type { Component, Pipeline } from './pipeline.ts';

/** One signal's way out to one backend. Each has its own exporter, and so its own queue and counters. */
export interface Destination {
  readonly backend: Backend;
  readonly exporter: Component;
  /** Where `exporter` is a connector, the pipeline that it leads to. */
  readonly onward?: Pipeline;
}

export function exporterId(type: string, signal: Signal, backend: string): string {
  return `${type}/${signal}/${backend}`;
}

/** Whose exporter this is, given its id from the collector's own metrics or logs. */
export function readExporterId(id: string): { backend: string; signal: Signal } | undefined {
  const [, name, backend] = id.split('/');
  const signal = SIGNALS.find((known) => known === name);
  return signal && backend ? { backend, signal } : undefined;
}

export function exportersOf(destinations: readonly Destination[]): Component[] {
  return destinations.map(({ exporter }) => exporter);
}

/** Splits destinations by the treatment they need, in order of first appearance. */
export function groupDestinations<Key>(
  destinations: readonly Destination[],
  keyOf: (backend: Backend) => Key,
): Map<Key, Destination[]> {
  return Map.groupBy(destinations, ({ backend }) => keyOf(backend));
}
