import { dryRunQuery, erasedSchema, reasonBody, whereSchema } from '@outfall/contract';
import {
  type Database,
  databaseScopes,
  findScope,
  formatUri,
  type Organization,
  Refusal,
  readKey,
  workloadsIn,
} from '@outfall/domain';
import { countValues } from '@outfall/keyring';
import { indexKeys, lastChangeOf } from '@outfall/projections';
import { readProgress } from '@outfall/subscription';
import { listOf } from '@outfall/wording';
import { readAuthors } from '../audit/authors.ts';
import { findStale } from '../audit/stale-values.ts';
import type { Api } from '../context.ts';
import { route, SCOPES } from '../http/route.ts';

const MAX_NAMED_WORKLOADS = 20;

export const leakedKeyRoutes = [
  route({
    operation: 'secrets.where',
    summary: 'Show who sets a key, and which workloads still run an old value of it',
    method: 'GET',
    on: SCOPES,
    path: '/secrets/:key/where',
    role: 'viewer',
    answer: whereSchema,
    async handle(call) {
      const { api, address } = call;
      const key = readKey(call.param('key'));
      const { organization, database } = findScope((await call.read()).state, address);
      const databases = database ? [database] : databaseScopes(organization);
      const setting = [organization, ...databases].flatMap((scope) => {
        const uri = formatUri({ ...address, database: scope === organization ? undefined : scope.name });
        const { version } = scope.secrets.get(key) ?? {};
        return version
          ? [{ uri, version, overridesOrg: scope !== organization && organization.secrets.has(key) }]
          : [];
      });
      const authors = await readAuthors(
        api.db,
        organization.id,
        setting.map(({ version }) => version),
      );
      const stale = await findStale(api, organization, workloadsIn(organization, address.database), key);
      return {
        key,
        setIn: setting
          .map(({ version, ...rest }) => ({ ...rest, setBy: authors.get(version) }))
          .sort((a, b) => (a.uri < b.uri ? -1 : 1)),
        stale: [...new Set(stale.map(({ uri }) => uri))].sort(),
      };
    },
  }),

  route({
    operation: 'secrets.erase',
    summary: "Erase a key's old values in this scope for good, with every revision that holds one",
    method: 'POST',
    on: SCOPES,
    path: '/secrets/:key/erase',
    role: 'admin',
    query: dryRunQuery,
    body: reasonBody,
    answer: erasedSchema,
    async handle(call) {
      const { api, address } = call;
      const key = readKey(call.param('key'));
      const { state, head } = await call.read();
      const { organization, database } = findScope(state, address);
      const scope = database ?? organization;
      // A value that is current now stays, also if a save makes it old before this command is stored.
      const erasure = { scopeId: scope.id, key, before: scope.secrets.get(key)?.version ?? head.version + 1 };
      const values = await countValues(api.db, erasure);
      if (values > 0) await refuseWhileInUse(api, organization, database, key);

      return call[call.query.dryRun ? 'rehearse' : 'submit']((now) => {
        findScope(now, address);
        const data = { databaseId: database?.id, database: database?.name, key, before: erasure.before };
        const change = { type: 'outfall.secrets.erased.v1', subject: formatUri(address), data } as const;
        return { change: values > 0 ? change : undefined, erasures: [erasure], answer: { key, values } };
      });
    },
  }),
];

async function refuseWhileInUse(
  api: Api,
  organization: Organization,
  database: Database | undefined,
  key: string,
): Promise<void> {
  const scopeId = (database ?? organization).id;
  // Read first: once the key's last change is applied, no older value can be on its way to a workload unseen.
  const { applied } = await readProgress(api.db, {
    organizationId: organization.id,
    databaseId: database?.id,
  });
  const stale = await findStale(api, organization, workloadsIn(organization, database?.name), key);
  const uris = [...new Set(stale.filter((one) => one.scopeId === scopeId).map(({ uri }) => uri))].sort();
  if (uris.length > 0) {
    throw new Refusal(
      'conflict',
      `An old value of ${key} still runs, or is about to, in ${listOf(uris, MAX_NAMED_WORKLOADS)}. Restart them first.`,
    );
  }
  await indexKeys(api.db, organization.id);
  if (applied < (await lastChangeOf(api.db, scopeId, key))) {
    throw new Refusal(
      'conflict',
      `The last change to ${key} is still being applied. Run "outfall wait", then erase again.`,
    );
  }
}
