import { Refusal } from '@outfall/domain';
import type { NewAnswer } from '@outfall/event-store';
import { type Keyring, seal, unseal } from '@outfall/keyring';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import { stringify } from 'safe-stable-stringify';

const KEPT_DAYS = 7;

export interface Idempotency {
  readonly key: string;
  store(answer: object, version: number): NewAnswer;
}

export class AlreadyAnswered extends Refusal {
  constructor() {
    super('conflict', 'A request with this Idempotency-Key has been answered already. Send it again.');
  }
}

export async function answeredKeys(db: Db, keys: readonly string[]): Promise<Set<string>> {
  const rows = await db.selectFrom('answers').select('key').where('key', 'in', keys).execute();
  return new Set(rows.map(({ key }) => key));
}

export async function expireAnswers(db: Db): Promise<void> {
  await db
    .deleteFrom('answers')
    .where('created_at', '<', sql<Date>`now() - ${KEPT_DAYS}::integer * interval '1 day'`)
    .execute();
}

/**
 * A repeat is rare, so it is not looked for up front: the append refuses a key that it has stored, or the
 * command is refused because its first run has happened. Either way the first answer is then fetched.
 */
export class Answers {
  readonly #db: Db;
  readonly #keyring: Keyring;
  readonly #inFlight = new Map<string, Promise<unknown>>();

  constructor(db: Db, keyring: Keyring) {
    this.#db = db;
    this.#keyring = keyring;
  }

  /** `callersKey` includes the token. So callers never share a key, and only its own caller can open an answer. */
  async once(
    callersKey: string,
    request: object,
    run: (idempotency: Idempotency) => Promise<object>,
  ): Promise<object> {
    const key = this.#keyring.digest('idempotency', callersKey).toString('base64');
    const sealKey = this.#keyring.digest('answer', callersKey);
    const digest = this.#keyring.digest('request', stringify(request) ?? '').toString('base64');

    const attempt = async (): Promise<object> => {
      try {
        return await run({
          key,
          store(answer, version) {
            const sealed = seal(sealKey, Buffer.from(JSON.stringify(answer)), key).toString('base64');
            return { key, request: digest, version, sealed };
          },
        });
      } catch (error) {
        const first = error instanceof Refusal && (await this.#first(key));
        if (!first) throw error;
        if (first.request !== digest) {
          throw new Refusal('idempotency_key_reused', 'This Idempotency-Key was used for another request.');
        }
        return { position: first.position, ...JSON.parse(unseal(sealKey, first.sealed, key).toString()) };
      }
    };

    // One append cannot store a key twice, so a repeat that arrives early waits its turn.
    const turn = this.#inFlight.get(key)?.then(attempt, attempt) ?? attempt();
    this.#inFlight.set(key, turn);
    return turn.finally(() => {
      if (this.#inFlight.get(key) === turn) this.#inFlight.delete(key);
    });
  }

  #first(key: string): Promise<{ request: string; sealed: Buffer; position: number } | undefined> {
    return this.#db
      .selectFrom('answers')
      .innerJoin('events', (join) =>
        join.onRef('events.stream', '=', 'answers.stream').onRef('events.version', '=', 'answers.version'),
      )
      .select(['request', 'sealed', 'position'])
      .where('key', '=', key)
      .executeTakeFirst();
  }
}
