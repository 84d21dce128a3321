/** What may be known of a stored value without decrypting it. */
export interface Entry {
  /** The version of the organization's stream that set it. With scope and key, it names the ciphertext. */
  readonly version: number;
  /**
   * Backend keys only: the part that is no credential. That is the whole value of an endpoint or a ratio,
   * the names of headers, and the bare fact that there is PEM text. It is empty when the value is.
   */
  readonly setting?: string;
  /** Set by a token limited to one database, unless that changed only the path of a wider token's endpoint. */
  readonly confined?: true;
  /** On a database's credential that a wider token saved: who got to see it then. */
  readonly savedFor?: readonly string[];
}

/** What a workload's project file says of the backend `default`. */
export interface Project {
  readonly endpoint?: string;
  readonly protocol?: string;
  readonly confined?: true;
}

/** Everything that a workload's backends and environment are worked out from. Later layers win, key by key. */
export interface Layers {
  readonly organization: ReadonlyMap<string, Entry>;
  readonly database?: ReadonlyMap<string, Entry>;
  readonly project?: Project;
}
