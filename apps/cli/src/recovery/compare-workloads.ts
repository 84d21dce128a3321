import { formatUri } from '@outfall/domain';
import { readEpochs } from '@outfall/event-store';
import type { Db } from '@outfall/migrations';
import { pageStatuses } from '@outfall/projections';
import { type Holding, intentOf, isAhead } from '@outfall/runtime';

const PAGE_WORKLOADS = 1000;

/** URIs, by how the runtime differs from the log. */
export interface Differences {
  /** They follow an attempt that the log does not hold. */
  readonly ahead: string[];
  /** The log has never heard of them. */
  readonly unknown: string[];
  /** The log has them running, and the runtime holds nothing for them. */
  readonly gone: string[];
}

export async function compareWorkloads(db: Db, holdings: readonly Holding[]): Promise<Differences> {
  const epochAt = await readEpochs(db);
  const unmatched = new Map(holdings.map((holding) => [holding.workloadId, holding]));
  const [ahead, gone]: [string[], string[]] = [[], []];

  for (let after: string | undefined = ''; after !== undefined;) {
    const page = await pageStatuses(db, after, PAGE_WORKLOADS);
    for (const { workload, attempt, running } of page) {
      const held = unmatched.get(workload.id)?.intent;
      unmatched.delete(workload.id);
      if (!held && running) gone.push(formatUri(workload));
      if (held && (!attempt || isAhead(held, intentOf(attempt, epochAt)))) ahead.push(formatUri(workload));
    }
    after = page[PAGE_WORKLOADS - 1]?.workload.id;
  }
  const unknown = [...unmatched.values()].map(({ uri }) => uri);
  return { ahead: ahead.sort(), unknown: unknown.sort(), gone: gone.sort() };
}
