import { collect, type OutfallClient, type WorkloadView } from '@outfall/client';
import { formatUri, parseUri } from '@outfall/domain';
import type { CliCommand } from '../cli-command.ts';
import { type ChangeFlags, printAccepted, waitIfAsked, withChangeFlags } from '../flows/change.ts';
import { uriOrDefault } from '../input/default-uri.ts';
import { isUri, readUri } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { findService, serviceDatabases } from '../remote/find-workloads.ts';
import { type OutputFlags, print } from '../terminal/output.ts';
import { printTable } from '../terminal/table.ts';
import { WORKLOAD_COLUMNS, warnOfHeld, workloadLines } from '../views/workloads.ts';
import { addWorkloadCommands } from './workload-commands.ts';

const EXAMPLE = 'pxt://acme:orders/web';

export function addServiceCommands(program: CliCommand): void {
  const service = program.group(
    'service',
    "Create, run and inspect a database's services, by URI or by name",
  );

  withChangeFlags(
    service.leaf('create <service>', 'Create a service, running', `service create ${EXAMPLE}`),
  ).action(create);
  service.leaf('list [uri]', "List a database's services", 'service list pxt://acme:orders').action(list);
  service.leaf('status <service>', 'Show what a service runs', 'service status web').action(status);
  addWorkloadCommands(service, { argument: '<service>', example: EXAMPLE, find });
}

async function find(given = ''): Promise<[OutfallClient, string]> {
  const client = await connect();
  return [client, await findService(client, given)];
}

async function create(given: string, flags: ChangeFlags): Promise<void> {
  const uri = readUri(isUri(given) ? given : `${await uriOrDefault(undefined, ['database'])}/${given}`, [
    'service',
  ]);
  const { service = '', ...database } = parseUri(uri);
  const client = await connect();
  const created = await client.createService(formatUri(database), service, { reason: flags.reason });
  printAccepted(flags, created, `Created ${uri}`);
  await waitIfAsked(client, uri, created, flags);
}

async function list(given: string | undefined, flags: OutputFlags): Promise<void> {
  const named = given === undefined ? undefined : [readUri(given, ['database'])];
  const client = await connect();
  const services: WorkloadView[] = [];
  for (const database of named ?? (await serviceDatabases(client)).uris) {
    services.push(...(await collect(client.services(database))));
  }
  printTable(flags, services, WORKLOAD_COLUMNS, 'No services yet. Create one with "outfall service create".');
}

async function status(given: string, flags: OutputFlags): Promise<void> {
  const [client, uri] = await find(given);
  const service = await client.service(uri);
  print(flags, service, () => workloadLines([service]));
  warnOfHeld(uri, [service]);
}
