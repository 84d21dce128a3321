import { mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { namesIn, PRIVATE_FOLDER, replaceFile, textIn } from '@outfall/disk';
import { RETENTION_DAYS, type WorkloadRef } from '@outfall/domain';
import type { BuiltinBackend } from '../builtin-backend.ts';
import { expireDirectory } from './expire-directory.ts';
import { LOGS, readNewest, SPANS } from './read-newest.ts';

const RETENTION = 'retention-days';
const LONGEST_RETENTION_DAYS = Math.max(...Object.values(RETENTION_DAYS));
const DAY_MS = 24 * 60 * 60_000;

/** Keeps the collector's files in telemetry/DATABASE-ID/WORKLOAD-ID/ under the data folder. */
export function filesBackend(dataDir: string): BuiltinBackend {
  const root = resolve(dataDir, 'telemetry');
  const databaseOf = (workload: WorkloadRef): string => join(root, workload.databaseId);
  const directoryOf = (workload: WorkloadRef): string => join(databaseOf(workload), workload.id);

  return {
    target: (workload) => ({ kind: 'files', directory: directoryOf(workload) }),

    async provision(workload, plan) {
      mkdirSync(directoryOf(workload), { recursive: true, mode: PRIVATE_FOLDER });
      const days = RETENTION_DAYS[plan];
      if (retentionDaysOf(databaseOf(workload)) === days) return;
      await replaceFile(join(databaseOf(workload), RETENTION), `${days}\n`, { flush: false });
    },

    async remove(workload) {
      const path = workload.service === undefined ? databaseOf(workload) : directoryOf(workload);
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
    },

    async expire(now) {
      const failures: unknown[] = [];
      for (const database of namesIn(root)) {
        await nextTurn();
        await expireDatabase(join(root, database), now).catch((error) => failures.push(error));
      }
      if (failures.length > 0)
        throw new AggregateError(failures, `Could not expire all telemetry in ${root}.`);
    },

    spans: (workload, query) => readNewest(directoryOf(workload), SPANS, query),
    logs: (workload, query) => readNewest(directoryOf(workload), LOGS, query),
  };
}

async function expireDatabase(database: string, now: Date): Promise<void> {
  // Where a power cut lost the retention, erasing late is the lesser harm.
  const days = retentionDaysOf(database) ?? LONGEST_RETENTION_DAYS;
  for (const name of namesIn(database)) {
    if (!name.startsWith(RETENTION))
      await expireDirectory(join(database, name), now.getTime() - days * DAY_MS);
  }
}

function retentionDaysOf(database: string): number | undefined {
  return Number(textIn(join(database, RETENTION))) || undefined;
}
