import type { Why } from '@outfall/contract';
import {
  effectiveEntries,
  findOrganization,
  findWorkload,
  formatUri,
  type State,
  type WorkloadAddress,
} from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { readLayersAsOf, readStatuses } from '@outfall/projections';
import { readAuthors } from './authors.ts';
import { NO_CAUSES, readCauses } from './causes.ts';

type Key = Why['keys'][number];

/** Answers from what the workload runs, not from what was saved since. */
export async function readWhy(db: Db, state: State, address: WorkloadAddress): Promise<Why> {
  const organization = findOrganization(state, address);
  const { database, workload } = findWorkload(organization, address);
  const { running, lastGood, failure } = (await readStatuses(db, [workload.id])).get(workload.id) ?? {};
  const uri = formatUri(address);
  if (running === undefined || !lastGood) return { uri, revision: null, ...NO_CAUSES, keys: [], failure };

  const layers = await readLayersAsOf(db, state, address, lastGood.asOf);
  const entries = new Map<string, { scope: Key['scope']; version: number }>(effectiveEntries(layers));
  const { version = 0, endpoint, protocol } = layers.project ?? {};
  if (endpoint !== undefined) entries.set('OTEL_EXPORTER_OTLP_ENDPOINT', { scope: 'project', version });
  if (protocol !== undefined) entries.set('OTEL_EXPORTER_OTLP_PROTOCOL', { scope: 'project', version });

  const authors = await readAuthors(
    db,
    organization.id,
    [...entries.values()].map((entry) => entry.version),
  );
  const keys = [...entries]
    .map(([key, entry]) => ({ key, scope: entry.scope, setBy: authors.get(entry.version) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const scope = { organizationId: organization.id, databaseId: database.id };
  return { uri, revision: running, ...(await readCauses(db, scope, lastGood.causes)), keys, failure };
}
