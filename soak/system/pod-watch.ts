import { existsSync, type FSWatcher, readFileSync, readlinkSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { parseUri } from '@outfall/domain';
import { ENDPOINT, KEYS, type Values } from '../load/write.ts';

const POLL_MS = 25;

/** What a pod that started now would run with. */
export interface Launch {
  readonly link: string;
  /** The position of the last request to start or restart, which the link's text holds. */
  readonly request: number;
  /** Absent if the link leads nowhere. */
  readonly values?: Values;
}

export interface Sighting {
  readonly uri: string;
  readonly time: string;
  /** Absent while there is no link. */
  readonly launch?: Launch;
  /** Absent when the link changed. Otherwise Outfall had just said that all up to this position was applied. */
  readonly settledAt?: number;
}

export function homeOf(dataDir: string, uri: string): string {
  const { organization = '', database = '', service } = parseUri(uri);
  return join(dataDir, 'pods', organization, database, service ? `services/${service}` : 'database');
}

/** Stands where a supervisor would: each change of a `current` link is a restart, whatever the log says. */
export class PodWatch {
  readonly sightings: Sighting[] = [];
  readonly #homes: ReadonlyMap<string, string>;
  readonly #links = new Map<string, string | undefined>();
  readonly #watchers = new Map<string, { born: number; watcher: FSWatcher }>();
  readonly #poll = setInterval(() => this.#lookAround(), POLL_MS);

  constructor(dataDir: string, uris: readonly string[]) {
    this.#homes = new Map(uris.map((uri) => [uri, homeOf(dataDir, uri)]));
  }

  settledAt(position: number): void {
    for (const [uri, home] of this.#homes) {
      const launch = readLaunch(home);
      this.#note(uri, launch);
      this.sightings.push({ uri, time: new Date().toISOString(), launch, settledAt: position });
    }
  }

  close(): void {
    clearInterval(this.#poll);
    for (const { watcher } of this.#watchers.values()) watcher.close();
  }

  /** Folders come and go, so polling finds them. Watching then catches a link that lasts only a moment. */
  #lookAround(): void {
    for (const [uri, home] of this.#homes) {
      const look = (): void => {
        if (readLink(home) !== this.#links.get(uri)) this.#note(uri, readLaunch(home));
      };
      const born = statSync(home, { throwIfNoEntry: false })?.birthtimeMs;
      if (born !== undefined && born !== this.#watchers.get(uri)?.born) {
        this.#watchers.get(uri)?.watcher.close();
        unlessGone(() => this.#watchers.set(uri, { born, watcher: watch(home, look) }));
      }
      look();
    }
  }

  #note(uri: string, launch: Launch | undefined): void {
    if (launch?.link === this.#links.get(uri)) return;
    this.#links.set(uri, launch?.link);
    this.sightings.push({ uri, time: new Date().toISOString(), launch });
  }
}

function readLaunch(home: string): Launch | undefined {
  const link = readLink(home);
  if (link === undefined) return undefined;
  const values = unlessGone(() => readValues(join(home, link)));
  // Its revision may have been deleted because the link has moved on.
  if (!values && readLink(home) !== link) return readLaunch(home);
  return { link, request: Number(/request-(\d+)/.exec(link)?.[1]), values };
}

function readValues(revision: string): Values {
  const values = JSON.parse(readFileSync(join(revision, 'env.json'), 'utf8'));
  const collector = readFileSync(join(revision, 'collector.json'), 'utf8');
  values[ENDPOINT] = /https:\/\/[\w-]+\.example\.com/.exec(collector)?.[0];
  return Object.fromEntries(KEYS.flatMap((key) => (values[key] === undefined ? [] : [[key, values[key]]])));
}

function readLink(home: string): string | undefined {
  return existsSync(home) ? unlessGone(() => readlinkSync(join(home, 'current'))) : undefined;
}

function unlessGone<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
