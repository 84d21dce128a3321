import { isDeepStrictEqual } from 'node:util';
import { parseUri } from '@outfall/domain';
import { isWithin, type Save, type Values, type Write } from '../load/write.ts';
import type { Evidence } from './evidence.ts';
import { eventsByWrite } from './writes.ts';

/** From the command at `position` on, a workload should run this, or nothing. */
export interface Release {
  readonly position: number;
  readonly runs?: { readonly values: Values; readonly request: number };
}

interface Workload {
  running: boolean;
  held: boolean;
  request: number;
}

/**
 * What the writers asked each workload to run, one release after another. It takes only their order from the log,
 * and shares no rule with Outfall, so that a mistake there cannot excuse itself here.
 */
export function releasesAskedFor({ record, log }: Evidence): (uri: string) => readonly Release[] {
  const found = eventsByWrite(log);
  const ordered = record.flatMap(({ write, outcome }) => {
    const position = found.get(write.id)?.[0]?.position;
    if (position !== undefined) return [{ write, position }];
    // One that claims to have changed nothing is taken at its word, just after the event that it names.
    return outcome.is === 'acknowledged' && !outcome.recorded
      ? [{ write, position: outcome.position + 0.5 }]
      : [];
  });
  const model = new Model();
  for (const { write, position } of ordered.sort((a, b) => a.position - b.position))
    model.apply(write, position);
  return (uri) => model.releasesOf(uri);
}

class Model {
  readonly #secrets = new Map<string, Values>();
  readonly #workloads = new Map<string, Workload>();
  readonly #releases = new Map<string, Release[]>();
  #position = 0;

  releasesOf(uri: string): Release[] {
    if (!this.#releases.has(uri)) this.#releases.set(uri, [{ position: 0 }]);
    return this.#releases.get(uri) as Release[];
  }

  apply(write: Write, position: number): void {
    const { uri } = write;
    const within = [...this.#workloads].filter(([other]) => isWithin(other, uri));
    const running = within.filter(([, workload]) => workload.running);
    const isRunning = this.#workloads.get(uri)?.running;
    this.#position = position;

    if (write.verb === 'save') this.#save(write, running);
    if (write.verb === 'stop') this.#release(uri, { running: false, held: false, request: 0 });
    const starts = write.verb === 'start' && !isRunning;
    if (write.verb === 'rollouts' || starts)
      for (const [other, workload] of running) this.#release(other, workload);
    if (write.verb === 'restart' || starts || (write.verb === 'create' && parseUri(uri).database)) {
      this.#release(uri, { running: true, held: false, request: position });
    }
    if (write.verb !== 'delete') return;
    for (const scope of this.#secrets.keys()) if (isWithin(scope, uri)) this.#secrets.delete(scope);
    for (const [other, workload] of within) {
      this.#release(other, { ...workload, running: false });
      this.#workloads.delete(other);
    }
  }

  #save({ uri, set, unset, apply }: Write & Save, running: readonly [string, Workload][]): void {
    const before = this.#secrets.get(uri) ?? {};
    const after = Object.fromEntries(
      Object.entries({ ...before, ...set }).filter(([key]) => !unset.includes(key)),
    );
    this.#secrets.set(uri, after);
    const changed = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);

    for (const [other, workload] of running) {
      const [, database] = scopesOf(other);
      const overrides = uri === database ? {} : (this.#secrets.get(database) ?? {});
      if (changed.every((key) => key in overrides)) continue;
      if (apply === 'manual' || workload.held) workload.held = true;
      else this.#release(other, workload);
    }
  }

  #release(uri: string, workload: Workload): void {
    this.#workloads.set(uri, { ...workload, held: false });
    const values = Object.assign({}, ...scopesOf(uri).map((scope) => this.#secrets.get(scope)));
    const runs = workload.running ? { values, request: workload.request } : undefined;
    const releases = this.releasesOf(uri);
    if (!isDeepStrictEqual(releases.at(-1)?.runs, runs)) releases.push({ position: this.#position, runs });
  }
}

function scopesOf(workload: string): [organization: string, database: string] {
  const { organization, database } = parseUri(workload);
  return [`pxt://${organization}`, `pxt://${organization}:${database}`];
}
