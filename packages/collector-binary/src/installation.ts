export interface InstallOptions {
  /** Called with each step, as one line for a person to read. */
  progress(line: string): void;
  readonly signal?: AbortSignal | undefined;
}

/** One attempt to install, with a folder of its own that is removed afterwards. */
export interface Installation extends InstallOptions {
  readonly folder: string;
}
