import { type Aggregates, append, type Head, LOG_CHANNEL, withLogLocked } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { isOutage } from '@outfall/postgres';
import type { Host } from '@outfall/service-host';
import { AlreadyAnswered, answeredKeys } from './answers.ts';
import type { Answered, Command } from './command.ts';
import { type Decided, decideRun, overloaded, type Waiting } from './decide-run.ts';

const MAX_GROUP_COMMANDS = 500;
const MAX_GROUP_BYTES = 4 * 2 ** 20;
const MAX_WAITING_COMMANDS = 10_000;
const MAX_WAITING_BYTES = 64 * 2 ** 20;
const MAX_WAIT_MS = 10_000;

/** A replica that keeps a stream busy wins every race for it. After this many, the loser stops racing. */
const MAX_RACES = 3;

interface Appended {
  readonly decided: readonly Decided[];
  readonly heads: ReadonlyMap<string, Head>;
}

/**
 * Group commit. While one append is on its way, commands gather; the next group is decided against the cached
 * aggregates and appended all at once. Nobody is answered, not even with a refusal or a no-op, until the
 * append has confirmed the head that the decision rested on.
 */
export class CommandQueue {
  readonly #host: Host;
  readonly #aggregates: Aggregates;
  #waiting: Waiting[] = [];
  #waitingBytes = 0;
  #draining = false;

  constructor(host: Host, aggregates: Aggregates) {
    this.#host = host;
    this.#aggregates = aggregates;
  }

  submit<Answer extends object>(command: Command<Answer>): Promise<Answered<Answer>> {
    if (this.#waiting.length >= MAX_WAITING_COMMANDS || this.#waitingBytes >= MAX_WAITING_BYTES) {
      return Promise.reject(overloaded());
    }
    return new Promise((resolve, reject) => {
      const deadline = performance.now() + MAX_WAIT_MS;
      this.#waiting.push({ command, deadline, resolve: resolve as Waiting['resolve'], reject });
      this.#waitingBytes += command.bytes;
      if (!this.#draining) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    while (this.#waiting.length > 0) {
      await this.#commitOrFail(this.#takeGroup());
    }
    this.#draining = false;
  }

  async #commitOrFail(group: readonly Waiting[]): Promise<void> {
    await this.#commit(group).catch((error) => {
      for (const { reject } of group) reject(error);
    });
  }

  /** Postgres stored none of them, and one alone may be why. Halving finds it, and lets the others through in order. */
  async #commitApart(commands: readonly Waiting[], error: unknown): Promise<undefined> {
    if (isOutage(error) || commands.length === 1) throw error;
    const half = Math.ceil(commands.length / 2);
    await this.#commitOrFail(commands.slice(0, half));
    await this.#commitOrFail(commands.slice(half));
  }

  #takeGroup(): Waiting[] {
    let bytes = 0;
    let count = 0;
    for (const { command } of this.#waiting) {
      if (count === MAX_GROUP_COMMANDS || bytes >= MAX_GROUP_BYTES) break;
      bytes += command.bytes;
      count += 1;
    }
    this.#waitingBytes -= bytes;
    return this.#waiting.splice(0, count);
  }

  /** The streams whose run is refused are loaded afresh and decided again; the others are answered at once. */
  async #commit(group: readonly Waiting[]): Promise<void> {
    const { db, postgres, logger } = this.#host;
    for (let [left, lost] = [group, 0]; left.length > 0; lost += 1) {
      const race = (via: Db): Promise<Appended> => this.#decideAndAppend(via, left, lost > 0);
      const racing = lost < MAX_RACES ? race(postgres.routine) : withLogLocked(db, race);
      const appended = await racing.catch((error) => this.#commitApart(left, error));
      if (!appended) return;
      const { decided, heads } = appended;

      const refused: Waiting[] = [];
      for (const { run, state, waiting, settle } of decided) {
        const head = heads.get(run.stream);
        if (!head) {
          refused.push(...waiting);
          continue;
        }
        this.#aggregates
          .keep(db, run.stream, { state, head })
          .catch((err) => logger.warn({ err }, 'No snapshot was stored'));
        settle(head);
      }
      postgres.notify(LOG_CHANNEL);
      left = await this.#withoutAnswered(refused);
    }
  }

  async #decideAndAppend(db: Db, commands: readonly Waiting[], stale: boolean): Promise<Appended> {
    const runs = await Promise.all(
      [...Map.groupBy(commands, ({ command }) => command.stream)].map(([stream, waiting]) =>
        this.#decide(stream, waiting, stale),
      ),
    );
    const decided = runs.filter((run) => run !== undefined);
    const heads = await append(
      db,
      decided.map(({ run }) => run),
    );
    return { decided, heads };
  }

  /** Nothing if the stream cannot be loaded, which fails its own commands and no others. */
  async #decide(stream: string, waiting: readonly Waiting[], stale: boolean): Promise<Decided | undefined> {
    const aggregate =
      (stale ? undefined : this.#aggregates.cached(stream)) ??
      (await this.#aggregates.load(this.#host.db, stream).catch((error) => {
        for (const { reject } of waiting) reject(error);
      }));
    return aggregate ? decideRun(stream, aggregate.state, aggregate.head, waiting) : undefined;
  }

  async #withoutAnswered(refused: readonly Waiting[]): Promise<Waiting[]> {
    const keys = refused.flatMap(({ command }) => command.idempotency?.key ?? []);
    const answered = keys.length === 0 ? new Set() : await answeredKeys(this.#host.db, keys);
    return refused.filter(({ command, reject }) => {
      const repeated = answered.has(command.idempotency?.key);
      if (repeated) reject(new AlreadyAnswered());
      return !repeated;
    });
  }
}
