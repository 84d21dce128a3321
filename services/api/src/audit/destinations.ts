import type { DestinationView } from '@outfall/contract';
import {
  DEFAULT_BACKEND,
  type Entry,
  effectiveEntries,
  formatUri,
  hostOf,
  keysOfBackend,
  type Project,
} from '@outfall/domain';
import type { Db } from '@outfall/migrations';
import {
  type DestinationInPeriod,
  PROJECT_KEY,
  projectScopeId,
  readSecretsAt,
  type SecretsAt,
} from '@outfall/projections';
import { readAuthors } from './authors.ts';

type Dated = DestinationInPeriod & { readonly asOf: number };

/** Adds to each of an organization's destinations the command that had set its endpoint when it began, if known. */
export async function withAuthors(
  db: Db,
  organizationId: string,
  destinations: readonly DestinationInPeriod[],
): Promise<DestinationView[]> {
  const versions = new Map<DestinationInPeriod, number>();
  const dated = destinations.filter((destination): destination is Dated => destination.asOf !== null);
  for (const [backend, own] of Map.groupBy(dated, (destination) => destination.backend)) {
    const scopes = own.flatMap(({ workload, asOf: position }) =>
      [organizationId, workload.databaseId, projectScopeId(workload)].map((scopeId) => ({
        scopeId,
        position,
      })),
    );
    const secretsAt = await readSecretsAt(db, scopes, [PROJECT_KEY, ...endpointKeysOf(backend)]);
    for (const destination of own) versions.set(destination, endpointVersion(secretsAt, destination));
  }
  const authors = await readAuthors(db, organizationId, versions.values());
  return destinations.map((destination) => {
    const { workload, asOf: _, ...rest } = destination;
    return { ...rest, workload: formatUri(workload), setBy: authors.get(versions.get(destination) ?? 0) };
  });
}

/** The newest of the backend's endpoints that names the host. */
function endpointVersion(secretsAt: SecretsAt, { workload, asOf: position, backend, host }: Dated): number {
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
  const naming = endpointKeysOf(backend).flatMap((key) => {
    const entry = entries.get(key);
    return entry?.setting && withoutPort(hostOf(entry.setting)) === withoutPort(host) ? [entry.version] : [];
  });
  return Math.max(0, ...naming);
}

function endpointKeysOf(backend: string): string[] {
  return keysOfBackend(backend).filter((key) => key.includes('_ENDPOINT'));
}
