/** What every benchmark is given. All share one Postgres, with fsync on, and the same cores. */
export interface Bench {
  readonly rounds: number;
  readonly seconds: number;
  /** How long the long log is. */
  readonly events: number;
  /** Whether a contender of this name is to run. */
  wanted(name: string): boolean;
  /** The URL of a new, empty database. */
  database(): Promise<string>;
  /** Kafka starts on the first call. */
  brokers(): Promise<string[]>;
}
