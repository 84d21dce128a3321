import type { SaslMechanism } from '@outfall/bus';
import type { EventFilters } from '@outfall/client';
import type { ConsumerCheckpoint, Event } from '@outfall/domain';

export interface CheckpointStore {
  /** Nothing on the first run. */
  load(): Promise<ConsumerCheckpoint | undefined>;
  /** Called after each event has been handled. */
  save(checkpoint: ConsumerCheckpoint): Promise<void>;
}

export interface KafkaOptions {
  readonly brokers: readonly string[];
  /** One for each checkpoint. On the broker it is `PREFIX.consumer.GROUP.TOPIC`. */
  readonly group: string;
  /** The server's OUTFALL_KAFKA_PREFIX. By default `outfall`. */
  readonly prefix?: string;
  /** PEM text. With none of the three, the system's authorities vouch for the broker. */
  readonly tls?: { readonly ca?: string; readonly cert?: string; readonly key?: string };
  readonly sasl?: {
    readonly mechanism: SaslMechanism;
    readonly username: string;
    readonly password: string;
  };
}

export interface ConsumeOptions {
  readonly url: string;
  readonly token: string;
  /** By default, all that the token covers. */
  readonly scope?: string;
  readonly filters?: EventFilters;
  /** Takes events from the brokers, and from `url` only what they lack. It follows the whole fleet, unfiltered. */
  readonly kafka?: KafkaOptions;
  readonly checkpoint: CheckpointStore;
  /** Where the first run starts: after this position, or now. By default 0, the beginning. */
  readonly after?: number | 'now';
  /** Stops it, once the event in hand is done. */
  readonly signal?: AbortSignal;
  /** Gets one event at a time, in the log's order. To handle each exactly once, commit `checkpoint` with its effect. */
  handle(event: Event, checkpoint: ConsumerCheckpoint): void | Promise<void>;
  /** The log was restored from a backup. Events that were handled beyond this position no longer happened. */
  onRewind?(checkpoint: ConsumerCheckpoint): void | Promise<void>;
  /** Told each failure that is waited out. By default it is written to stderr. */
  onOutage?(error: Error): void;
}
