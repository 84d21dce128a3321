import { collect, type DatabaseSummary, type OutfallClient, OutfallError } from '@outfall/client';
import { formatUri, parseUri, Refusal } from '@outfall/domain';
import { listOf } from '@outfall/wording';
import { UsageError } from '../failure.ts';
import { defaultDatabases } from '../input/default-uri.ts';
import { isUri, readUri } from '../input/uris.ts';

/** Those of one organization, or of all, as far as the token sees them. */
export async function visibleDatabases(
  client: OutfallClient,
  organization?: string,
): Promise<DatabaseSummary[]> {
  const { scope } = await client.me();
  const own = parseUri(scope);
  if (own.database && [undefined, formatUri({ organization: own.organization })].includes(organization)) {
    const { name, uri, workloads } = await client.database(scope);
    return [{ name, uri, state: workloads[0]?.state ?? 'stopped', services: workloads.length - 1 }];
  }
  if (organization) return collect(client.databases(organization));

  const found: DatabaseSummary[][] = [];
  for await (const { uri, databases } of client.organizations()) {
    if (databases > 0) found.push(await collect(client.databases(uri)));
  }
  return found.flat();
}

/** Where services are looked for: in the default databases or, with none, in all that the token sees. */
export async function serviceDatabases(client: OutfallClient): Promise<{ uris: string[]; where: string }> {
  const { uris, source } = await defaultDatabases();
  if (uris.length > 0) return { uris, where: `in ${listOf(uris)}, from ${source}` };
  const withServices = (await visibleDatabases(client)).filter(({ services }) => services > 0);
  return { uris: withServices.map(({ uri }) => uri), where: 'that this token can see' };
}

export async function findService(client: OutfallClient, nameOrUri: string): Promise<string> {
  if (isUri(nameOrUri)) return readUri(nameOrUri, ['service']);
  const { uris, where } = await serviceDatabases(client);
  const found: string[] = [];
  for (const database of uris) {
    const view = await client.service(readUri(`${database}/${nameOrUri}`, ['service'])).catch(unlessNotFound);
    if (view) found.push(view.uri);
  }
  if (found.length > 1) throw new UsageError(`That name fits ${listOf(found)}. Give the whole URI.`);
  if (found[0]) return found[0];
  throw new Refusal(
    'not_found',
    `There is no service of that name ${where}. "outfall service list" shows them.`,
  );
}

export function unlessNotFound(error: unknown): undefined {
  if (error instanceof OutfallError && error.code === 'not_found') return;
  throw error;
}
