import type { DestinationView } from '@outfall/contract';
import {
  DEFAULT_BACKEND,
  type Destination,
  type Entry,
  effectiveEntries,
  formatUri,
  hostOf,
  keysOfBackend,
  type Project,
} from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import { PROJECT_KEY, projectScopeId, readSecretsAt, type SecretsAt } from '@outfall/projections';
import { readAuthors } from './authors.ts';

/** Adds to each of an organization's destinations the command that set its endpoint. */
export async function withAuthors(
  db: Db,
  organizationId: string,
  destinations: readonly Destination[],
): Promise<DestinationView[]> {
  const secretsAt = await readSecretsAt(
    db,
    destinations.flatMap(({ workload, asOf: position }) =>
      [organizationId, workload.databaseId, projectScopeId(workload)].map((scopeId) => ({
        scopeId,
        position,
      })),
    ),
  );
  const versions = destinations.map((destination) => endpointVersion(secretsAt, destination));
  const authors = await readAuthors(db, organizationId, versions);
  return destinations.map(({ workload, asOf: _, ...destination }, index) => ({
    ...destination,
    workload: formatUri(workload),
    setBy: authors.get(versions[index] ?? 0),
  }));
}

/** The newest of the backend's endpoints that names the host. */
function endpointVersion(
  secretsAt: SecretsAt,
  { workload, asOf: position, backend, host }: Destination,
): number {
  const at = (scopeId: string): ReadonlyMap<string, Entry> => secretsAt({ scopeId, position });
  const entries: Map<string, Entry> = effectiveEntries({
    organization: at(workload.organizationId),
    database: at(workload.databaseId),
  });
  const project: (Entry & Project) | undefined = at(projectScopeId(workload)).get(PROJECT_KEY);
  if (backend === DEFAULT_BACKEND && project?.endpoint) {
    entries.set('OTEL_EXPORTER_OTLP_ENDPOINT', { version: project.version, setting: project.endpoint });
  }
  const withoutPort = (text: string): string => text.replace(/:\d+$/, '');
  const naming = keysOfBackend(backend).flatMap((key) => {
    const entry = key.includes('_ENDPOINT') ? entries.get(key) : undefined;
    return entry?.setting && withoutPort(hostOf(entry.setting)) === withoutPort(host) ? [entry.version] : [];
  });
  return Math.max(0, ...naming);
}
