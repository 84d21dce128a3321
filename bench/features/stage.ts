import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { OutfallClient } from '@outfall/client';
import type { Browser, Page } from 'playwright-core';
import { BIN, type Outfall } from '../contenders/outfall.ts';
import { figure, median, repeat, timedMs } from '../report.ts';

export interface Size {
  readonly keys: number;
  readonly spans: number;
  /** Databases that have been started. */
  readonly running: number;
  /** Databases in one list. */
  readonly listed: number;
  readonly organizations: number;
  readonly readers: number;
}

/** One server with inputs of one size, and the three ways to use it. */
export class Stage {
  outfall: Outfall;
  readonly size: Size;
  /** Median milliseconds, by the name of the work. */
  readonly results = new Map<string, string>();
  readonly #rounds: number;
  readonly #browser: Browser | undefined;

  constructor(outfall: Outfall, size: Size, rounds: number, browser: Browser | undefined) {
    this.outfall = outfall;
    this.size = size;
    this.#rounds = rounds;
    this.#browser = browser;
  }

  get client(): OutfallClient {
    const { url, env } = this.outfall;
    return new OutfallClient({ url, token: env.OUTFALL_OPERATOR_TOKEN ?? '' });
  }

  async time(name: string, work: (round: number) => Promise<unknown>, rounds = this.#rounds): Promise<void> {
    this.#record(name, await repeat(rounds, (round) => timedMs(() => work(round))));
  }

  get(name: string, path: string): Promise<void> {
    return this.time(`${name}: API`, () => this.outfall.call('GET', path));
  }

  /** The whole process, from its start to its exit. */
  cli(name: string, command: string): Promise<void> {
    return this.time(`${name}: CLI`, () => runCli(this.outfall, command));
  }

  /** From opening the page, signed in and with an empty cache, until `shown` returns. */
  async page(name: string, path: string, shown: (page: Page) => Promise<unknown>): Promise<void> {
    const browser = this.#browser;
    if (!browser) return;
    const { url, call } = this.outfall;
    const timesMs = await repeat(this.#rounds, async () => {
      const link = await call<{ path: string }>('POST', '/v1/console-links');
      const page = await browser.newPage();
      const address = `${url}/console/${path}${new URL(link.path, url).hash}`;
      return timedMs(() => page.goto(address, { waitUntil: 'commit' }).then(() => shown(page))).finally(() =>
        page.close(),
      );
    });
    this.#record(`${name}: console`, timesMs);
  }

  #record(name: string, timesMs: readonly number[]): void {
    this.results.set(name, figure(median(timesMs)));
  }
}

export function runCli({ url, env }: Outfall, command: string): Promise<unknown> {
  return promisify(execFile)(process.execPath, [BIN, ...command.split(' ')], {
    env: { OUTFALL_URL: url, OUTFALL_TOKEN: env.OUTFALL_OPERATOR_TOKEN },
    maxBuffer: 2 ** 28,
  });
}
