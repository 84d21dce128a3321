import { SIGNALS } from '../backends/backend.ts';
import { actionOf, atStage, EFFECT_SCHEMAS } from '../events/effects.ts';
import type { EffectEvent } from '../events/event.ts';
import type { WorkloadRef } from '../workload.ts';

interface Sending {
  readonly workload: WorkloadRef;
  readonly backend: string;
  readonly host: string;
  readonly signals: readonly string[];
  /** The position whose inputs first had it. */
  readonly asOf: number;
}

export interface Destination extends Sending {
  readonly from: string;
  readonly to: string | null;
  /** False if its pods were told to start with this host and never became ready. They may have sent to it. */
  readonly confirmed: boolean;
}

/**
 * Follows one workload's effects. A host counts from the moment pods are told to start with it until the pods
 * after them are ready, since old and new overlap in between. What was only saved never counts.
 */
export class DestinationTimeline {
  static readonly TYPES = Object.keys(EFFECT_SCHEMAS);

  #released: Sending[] = [];
  #published: Sending[] = [];
  #attempted: Sending[] = [];
  #lastGood: Sending[] = [];
  readonly #open = new Map<string, Destination>();

  /** Answers with the destinations that this effect ends. */
  add(event: EffectEvent): Destination[] {
    if (event.type === 'outfall.backends.resolved.v1') {
      if (event.data.release) this.#released = sendingOf(event);
    } else if (event.type === 'outfall.config.published.v1') {
      this.#published = this.#released;
    } else if (atStage(event, 'sent')) {
      const running = actionOf(event) === 'rollback' ? this.#lastGood : this.#published;
      this.#attempted = event.data.revision === undefined ? [] : running;
      this.#begin(event.time, false);
    } else if (atStage(event, 'deferred')) {
      for (const key of this.#attempted.map(keyOf))
        if (!this.#open.get(key)?.confirmed) this.#open.delete(key);
    } else if (atStage(event, 'completed')) {
      if (event.data.revision !== undefined) this.#lastGood = this.#attempted;
      this.#begin(event.time, true);
      const kept = new Set(this.#attempted.map(keyOf));
      const ended = this.open().filter((destination) => !kept.has(keyOf(destination)));
      for (const destination of ended) this.#open.delete(keyOf(destination));
      return ended.map((destination) => ({ ...destination, to: event.time }));
    }
    return [];
  }

  open(): Destination[] {
    return [...this.#open.values()];
  }

  #begin(from: string, confirmed: boolean): void {
    for (const sending of this.#attempted) {
      const earlier = this.#open.get(keyOf(sending)) ?? { ...sending, from, to: null, confirmed };
      this.#open.set(keyOf(sending), { ...earlier, confirmed: confirmed || earlier.confirmed });
    }
  }
}

/** The host and any port of an endpoint, or of a gRPC target, which has no scheme. */
export function hostOf(endpoint: string): string {
  return new URL(endpoint.includes('://') ? endpoint : `https://${endpoint}`).host;
}

function sendingOf({ data }: EffectEvent & { type: 'outfall.backends.resolved.v1' }): Sending[] {
  const { workload, asOf } = data;
  return data.backends.flatMap(({ name: backend, targets }) => {
    const routes = SIGNALS.flatMap((signal) =>
      targets[signal] ? { signal, host: hostOf(targets[signal]) } : [],
    );
    return [...new Set(routes.map(({ host }) => host))].map((host) => {
      const signals = routes.filter((route) => route.host === host).map(({ signal }) => signal);
      return { workload, backend, host, signals, asOf };
    });
  });
}

function keyOf({ backend, host, signals }: Sending): string {
  return `${backend} ${host} ${signals}`;
}
