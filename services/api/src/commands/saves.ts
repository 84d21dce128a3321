import type { Saved } from '@outfall/contract';
import {
  type Assignment,
  type Change,
  changedKeys,
  type Entry,
  findScope,
  formatUri,
  impactsOf,
  notFound,
  type OrganizationAddress,
  type Placed,
  refOf,
  type Save,
  type Scope,
  type State,
  saveSecrets,
  versionOf,
  workloadsIn,
} from '@outfall/domain';
import {
  encryptValue,
  type Keyring,
  readValueFacts,
  type ValueFacts,
  valueDigest,
  valueId,
} from '@outfall/keyring';
import type { Db } from '@outfall/migrations';
import type { Decision } from './command.ts';

interface SaveDecision extends Decision<Pick<Saved, 'version' | 'changed' | 'waiting'>> {
  readonly change?: Change<'outfall.secrets.changed.v1'>;
}

/** Joins the rules for a save with what they need from outside the log: digests, sizes and encryption. */
export class Saves {
  readonly #db: Db;
  readonly #keyring: Keyring;
  /** By the entry itself, so these leave the cache with their aggregate and can never outlive a restore. */
  readonly #facts = new WeakMap<Entry, ValueFacts>();

  constructor(db: Db, keyring: Keyring) {
    this.#db = db;
    this.#keyring = keyring;
  }

  async decide(
    state: State,
    address: OrganizationAddress,
    save: Save,
    version: number,
  ): Promise<SaveDecision> {
    const { organization, database } = findScope(state, address);
    const scope = database ?? organization;
    await this.#loadFacts(scope);
    const given = new Map(
      save.set.map((assignment) => [assignment.key, this.#withDigest(scope, assignment)]),
    );

    const change = saveSecrets(state, address, save, version, {
      bytes: (entry) => this.#facts.get(entry)?.bytes ?? 0,
      equals: (entry, { key }) => this.#facts.get(entry)?.digest === given.get(key)?.digest,
    });
    const uriOf = (placed: Placed): string => formatUri(refOf(organization, placed));
    if (!change) {
      // Whoever repeats a manual save to apply it must learn that it still waits.
      const held = workloadsIn(organization, database?.name).filter(({ workload }) => workload.held);
      return {
        answer: { version: versionOf(organization, database), changed: [], waiting: held.map(uriOf) },
      };
    }

    const dataKey = await this.#keyring.dataKey(organization.id);
    if (!dataKey) throw notFound(address);
    const stored = change.data.set.map(({ key }) => given.get(key)).filter((one) => one !== undefined);
    const waiting = impactsOf(organization, change).filter(({ kind }) => kind === 'hold');
    return {
      change,
      values: stored.map(({ key, value, digest }) => {
        const ref = { scopeId: scope.id, key, version };
        return { digest, ciphertext: encryptValue(dataKey, ref, value), ...ref };
      }),
      answer: {
        version,
        changed: changedKeys(change.data),
        waiting: waiting.map(uriOf),
      },
      evolved: (next) => {
        const after = findScope(next, address);
        const { secrets } = after.database ?? after.organization;
        for (const { key, digest, bytes } of stored)
          this.#facts.set(secrets.get(key) as Entry, { digest, bytes });
      },
    };
  }

  #withDigest({ id }: Scope, assignment: Assignment): Assignment & ValueFacts {
    return { digest: valueDigest(this.#keyring, id, assignment.key, assignment.value), ...assignment };
  }

  /** A value can be missing only if the state is out of date, in which case the append refuses the decision. */
  async #loadFacts({ id: scopeId, secrets }: Scope): Promise<void> {
    const unknown = [];
    for (const [key, entry] of secrets) {
      if (!this.#facts.has(entry)) unknown.push({ entry, ref: { scopeId, key, version: entry.version } });
    }
    if (unknown.length === 0) return;
    const found = await readValueFacts(
      this.#db,
      unknown.map(({ ref }) => ref),
    );
    for (const { entry, ref } of unknown) {
      const facts = found.get(valueId(ref));
      if (facts) this.#facts.set(entry, facts);
    }
  }
}
