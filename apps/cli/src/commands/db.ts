import { type Created, type OutfallClient, OutfallError } from '@outfall/client';
import { formatUri, parseUri } from '@outfall/domain';
import type { CliCommand } from '../cli-command.ts';
import { type ChangeFlags, printAccepted, waitIfAsked, withChangeFlags } from '../flows/change.ts';
import { uriOrDefault } from '../input/default-uri.ts';
import { organizationUri } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { unlessNotFound, visibleDatabases } from '../remote/find-workloads.ts';
import { hint, type OutputFlags, print } from '../terminal/output.ts';
import { printTable } from '../terminal/table.ts';
import { paintState, warnOfHeld, workloadLines } from '../views/workloads.ts';
import { addWorkloadCommands } from './workload-commands.ts';

export function addDbCommands(program: CliCommand): void {
  const db = program.group('db', 'Create, run and inspect databases');

  withChangeFlags(
    db.leaf(
      'create [uri]',
      'Create a database and, for the operator, its organization',
      'db create pxt://acme:orders',
    ),
  ).action(create);
  db.leaf(
    'list [org]',
    "List an organization's databases, or all that the token sees",
    'db list pxt://acme',
  ).action(list);
  db.leaf('status [uri]', 'Show what a database and its services run', 'db status pxt://acme:orders').action(
    status,
  );
  addWorkloadCommands(db, { argument: '[uri]', example: 'pxt://acme:orders', find });
}

async function find(given: string | undefined): Promise<[OutfallClient, string]> {
  const uri = await uriOrDefault(given, ['database']);
  return [await connect(), uri];
}

async function create(given: string | undefined, flags: ChangeFlags): Promise<void> {
  const [client, uri] = await find(given);
  const created = await createWithOrganization(client, uri, flags.reason);
  printAccepted(flags, created, `Created ${uri}`);
  await waitIfAsked(client, uri, created, flags);
  hint(`Send its telemetry somewhere with "outfall backend add ${uri}".`);
}

async function createWithOrganization(client: OutfallClient, uri: string, reason?: string): Promise<Created> {
  const { organization: name = '', database = '' } = parseUri(uri);
  const organization = formatUri({ organization: name });
  const attempt = (): Promise<Created> => client.createDatabase(organization, database, { reason });

  const created = await attempt().catch(unlessNotFound);
  if (created) return created;
  if ((await client.me()).role === 'operator') {
    try {
      await client.createOrganization({ name, reason });
      hint(`Created the organization ${organization}.`);
    } catch (error) {
      // Another `db create` may have been quicker.
      if (!(error instanceof OutfallError && error.code === 'already_exists')) throw error;
    }
  }
  return attempt();
}

async function list(given: string | undefined, flags: OutputFlags): Promise<void> {
  const organization = given === undefined ? undefined : organizationUri(given);
  printTable(
    flags,
    await visibleDatabases(await connect(), organization),
    {
      DATABASE: ({ uri }) => uri,
      STATE: ({ state }) => paintState(state),
      SERVICES: ({ services }) => `${services}`,
    },
    'No databases yet. Create one with "outfall db create pxt://ORG:DB".',
  );
}

async function status(given: string | undefined, flags: OutputFlags): Promise<void> {
  const [client, uri] = await find(given);
  const database = await client.database(uri);
  print(flags, database, () => workloadLines(database.workloads));
  warnOfHeld(uri, database.workloads);
}
