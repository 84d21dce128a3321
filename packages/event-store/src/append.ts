import { type Draft, ownerOf } from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { THEN_COMMIT } from '@outfall/postgres';
import { sql } from 'kysely';
import { canonicalJson, contentDigest } from './chain.ts';
import { jsonWithData } from './read.ts';

/** Notified after a commit that appended events. */
export const LOG_CHANNEL = 'outfall_log';

export interface Head {
  readonly version: number;
  readonly hash: string;
  readonly position: number;
}

export interface NewValue {
  readonly scopeId: string;
  readonly key: string;
  readonly version: number;
  readonly digest: string;
  readonly ciphertext: string;
}

export interface NewAnswer {
  readonly key: string;
  readonly request: string;
  readonly version: number;
  readonly sealed: string;
  /** For an answer that holds a secret: the scope whose erasure takes it along. */
  readonly erasedWith?: string;
}

/** A scope's values and its data key go or, with `key`, that key's values older than the version `before`. */
export interface Erasure {
  readonly scopeId: string;
  readonly key?: string;
  readonly before?: number;
}

/** What to add to one stream. It is stored whole or not at all, whatever becomes of the other runs. */
export interface NewRun {
  readonly stream: string;
  /** The hash that the stream must end in. Effects have several writers, and expect nothing. */
  readonly expected?: string;
  /** A draft whose `effectKey` is in the log already is dropped. */
  readonly drafts: readonly (Draft & { readonly effectKey?: string })[];
  readonly values?: readonly NewValue[];
  /** The run is refused if one of these keys has been answered. */
  readonly answers?: readonly NewAnswer[];
  readonly erasures?: readonly Erasure[];
}

/**
 * Takes at most one run per stream, and answers with the new head of each stream whose run was accepted. A run's
 * events get consecutive positions. It holds the log's lock until the commit, so a transaction should end with it.
 */
export async function append(
  db: Db,
  runs: readonly NewRun[],
  { endsTransaction = false } = {},
): Promise<ReadonlyMap<string, Head>> {
  const expectations = runs.map(({ stream, expected, answers }) => ({
    stream,
    expected,
    answers: answers?.length ? answers.map(({ key }) => key) : undefined,
  }));
  const drafts = runs
    .flatMap((run) => run.drafts)
    .map((draft, n) => {
      const { stream, type, subject, actor, effectKey } = draft;
      const { organizationId, databaseId } = ownerOf(draft);
      const scope_id = databaseId ?? organizationId;
      const data = canonicalJson(draft.data);
      const digest = contentDigest(draft, data);
      const row = {
        n,
        stream,
        organization_id: organizationId,
        scope_id,
        effect_key: effectKey,
        type,
        subject,
        actor,
        digest,
      };
      return jsonWithData(row, data);
    });

  const { rows } = await sql<{ heads: (Head & { stream: string })[] }>`
    select append_events(
      ${JSON.stringify(expectations)}::json, ${`[${drafts.join()}]`}::json,
      ${gather(runs, 'values')}::json, ${gather(runs, 'answers')}::json, ${gather(runs, 'erasures')}::json
    ) as heads ${endsTransaction ? THEN_COMMIT : sql``}`.execute(db);
  return new Map(
    rows[0]?.heads.map(({ stream, version, hash, position }) => [stream, { version, hash, position }]),
  );
}

/** Null when there is nothing, which lets the function skip that statement. */
function gather(runs: readonly NewRun[], part: 'values' | 'answers' | 'erasures'): string | null {
  const rows = [];
  for (const run of runs) for (const row of run[part] ?? []) rows.push({ stream: run.stream, ...row });
  return rows.length === 0 ? null : JSON.stringify(rows);
}
