import { readFileSync } from 'node:fs';
import { Secret } from '@outfall/domain';
import { closest, distance } from 'fastest-levenshtein';
import type { z } from 'zod';

const PREFIX = /^OUTFALL_/i;

export class SettingError extends Error {
  override readonly name = 'SettingError';
}

/** Reads `OUTFALL_*` variables. An empty one counts as not set, and no error quotes a value. */
export class Environment {
  readonly #variables: NodeJS.ProcessEnv;
  readonly #known = new Set<string>();

  constructor(variables: NodeJS.ProcessEnv) {
    this.#variables = Object.fromEntries(
      Object.entries(variables).filter(([name]) => !isServiceLink(name, variables)),
    );
  }

  read<T>(name: string, schema: z.ZodType<T>): T {
    return this.#parse(name, this.#text(name), schema);
  }

  /** From the variable, or from the file that `NAME_FILE` names. */
  secret(name: string, schema: z.ZodType<string>): Secret | undefined {
    const inline = this.#text(name);
    const path = this.#text(`${name}_FILE`);
    if (inline && path) throw new SettingError(`${name} and ${name}_FILE are both set. Keep one.`);
    const text = path ? readSettingFile(name, path) : inline;
    return text === undefined ? undefined : new Secret(this.#parse(name, text, schema));
  }

  /** After the last read. A misspelt setting would leave its default in force, such as the embedded database. */
  refuseNearMisses(): void {
    for (const [name, text] of Object.entries(this.#variables)) {
      if (!text || !PREFIX.test(name) || this.#known.has(name)) continue;
      const meant = closest(name.toUpperCase(), [...this.#known]);
      if (distance(name.toUpperCase(), meant) <= maxTypos(meant))
        throw new SettingError(`${name} is not a setting. Did you mean ${meant}?`);
    }
  }

  #text(name: string): string | undefined {
    this.#known.add(name);
    return this.#variables[name]?.trim() || undefined;
  }

  #parse<T>(name: string, text: string | undefined, schema: z.ZodType<T>): T {
    const result = schema.safeParse(text);
    if (result.success) return result.data;
    throw new SettingError(`${name} ${result.error.issues[0]?.message}.`);
  }
}

/** For a Service named `outfall`, Kubernetes sets OUTFALL_PORT to its URL in every pod of the namespace. */
function isServiceLink(name: string, variables: NodeJS.ProcessEnv): boolean {
  const service = /^(.+)_PORT$/.exec(name)?.[1];
  if (!service || !variables[`${service}_SERVICE_HOST`]) return false;
  return /^(tcp|udp|sctp):\/\//.test(variables[name] ?? '');
}

/** Two letters make another word of a short one: OUTFALL_HOME is no misspelt OUTFALL_HOST. */
function maxTypos(setting: string): number {
  return setting.replace(PREFIX, '').length > 4 ? 2 : 1;
}

function readSettingFile(name: string, path: string): string {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch (error) {
    throw new SettingError(
      `${name}_FILE names a file that cannot be read (${(error as NodeJS.ErrnoException).code}).`,
    );
  }
}
