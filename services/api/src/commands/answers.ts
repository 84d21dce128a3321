import { FLEET_STREAM, Refusal, type RefusalCode, Turns } from '@outfall/domain';
import { type Keyring, seal, unseal } from '@outfall/keyring';
import type { Db } from '@outfall/migrations';
import { sql } from 'kysely';
import { stringify } from 'safe-stable-stringify';
import type { Command, Idempotency } from './command.ts';

const KEPT_DAYS = 7;
/** These invite another try, so they are no answer. */
const PASSING: readonly RefusalCode[] = ['unavailable', 'rate_limited'];

type Submit = (command: Command<object>) => Promise<unknown>;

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
 * command is refused because its first try has happened. Either way the first answer is then fetched.
 */
export class Answers {
  readonly #db: Db;
  readonly #keyring: Keyring;
  readonly #submit: Submit;
  readonly #turns = new Turns();

  constructor(db: Db, keyring: Keyring, submit: Submit) {
    this.#db = db;
    this.#keyring = keyring;
    this.#submit = submit;
  }

  /** `callersKey` includes the token. So callers never share a key, and only its own caller can open an answer. */
  async once(
    callersKey: string,
    request: object,
    carryOut: (idempotency: Idempotency) => Promise<object>,
    sawState: () => boolean,
  ): Promise<object> {
    const key = this.#keyring.digest('idempotency', callersKey).toString('base64');
    const sealKey = this.#keyring.digest('answer', callersKey);
    const digest = this.#keyring.digest('request', stringify(request) ?? '').toString('base64');

    const idempotency: Idempotency = {
      key,
      store(answer, version) {
        const sealed = seal(sealKey, Buffer.from(JSON.stringify(answer)), key).toString('base64');
        return { key, request: digest, version, sealed };
      },
    };

    const answerOnce = async (): Promise<object> => {
      try {
        return await carryOut(idempotency);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        // What is refused for its own faults would be refused at any time, so its key can stay free.
        if (sawState()) await this.#keepRefusal(error, idempotency);
        const first = await this.#first(key);
        if (!first) throw error;
        if (first.request !== digest) {
          throw new Refusal('idempotency_key_reused', 'This Idempotency-Key was used for another request.');
        }
        const { refusal, ...answer } = JSON.parse(unseal(sealKey, first.sealed, key).toString());
        if (refusal) throw new Refusal(refusal.code, refusal.message);
        return { position: first.position ?? 0, ...answer };
      }
    };

    // One append cannot store a key twice, so a repeat that arrives early waits its turn.
    return this.#turns.take(key, answerOnce);
  }

  /**
   * A try that its sender gave up on may still be on its way, and find a state that allows it. With the refusal
   * stored, it cannot happen after all. There may be no organization, so the fleet's stream carries it.
   */
  async #keepRefusal(refusal: Refusal, idempotency: Idempotency): Promise<void> {
    const { code, message } = refusal;
    if (refusal instanceof AlreadyAnswered || PASSING.includes(code)) return;
    const decision = { answer: { refusal: { code, message } } };
    await this.#submit({ stream: FLEET_STREAM, bytes: 0, idempotency, decide: () => decision }).catch(
      (error) => {
        if (!(error instanceof AlreadyAnswered)) throw error;
      },
    );
  }

  #first(key: string): Promise<{ request: string; sealed: Buffer; position: number | null } | undefined> {
    return this.#db
      .selectFrom('answers')
      .leftJoin('events', (join) =>
        join.onRef('events.stream', '=', 'answers.stream').onRef('events.version', '=', 'answers.version'),
      )
      .select(['request', 'sealed', 'position'])
      .where('key', '=', key)
      .executeTakeFirst();
  }
}
