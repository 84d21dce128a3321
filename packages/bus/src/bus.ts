import type { Secret } from '@outfall/domain';

export type SaslMechanism = 'plain' | 'scram-sha-256' | 'scram-sha-512';

/** On the broker these are `PREFIX.changes` and `PREFIX.effects`. */
export const TOPICS = ['changes', 'effects'] as const;
export type Topic = (typeof TOPICS)[number];

export interface BusSettings {
  readonly brokers: readonly string[];
  readonly prefix: string;
  /** PEM text. With none of the three, the system's authorities vouch for the broker. */
  readonly tls?: { readonly ca?: string; readonly cert?: string; readonly key?: Secret };
  readonly sasl?: {
    readonly mechanism: SaslMechanism;
    readonly username: string;
    readonly password: Secret;
  };
  /** For topics that have to be created. Without it, a missing topic is waited for. */
  readonly partitions?: number;
  /** By default three, or the number of brokers if there are fewer. */
  readonly replicationFactor?: number;
}

export interface Message {
  readonly topic: Topic;
  readonly key: string;
  /** A CloudEvent as JSON. */
  readonly value: string;
}

export interface ConsumeOptions {
  /** On the broker, `PREFIX.GROUP`. A new group starts at the beginning. */
  readonly group: string;
  readonly topic: Topic;
  /**
   * Gets what has arrived on all of this member's partitions, in order per key, one call at a time.
   * If it throws, the same values come again.
   */
  handle(values: readonly (Buffer | null)[]): Promise<void>;
}

export interface Consumer {
  /** Whether the broker has confirmed this member's place in its group within the last few seconds. */
  connected(): boolean;
  /** Waits for a running handler, then leaves the group. */
  stop(): Promise<void>;
}

export interface Bus {
  /**
   * Resolves once every in-sync replica has the messages, in order per key, each at least once.
   * Rejects in an outage, when some may have arrived: the caller sends them all again.
   */
  publish(messages: readonly Message[]): Promise<void>;
  /** Returns at once, and keeps joining until it is stopped. */
  consume(options: ConsumeOptions): Consumer;
  close(): Promise<void>;
}
