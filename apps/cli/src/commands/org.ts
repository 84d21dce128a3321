import { collect } from '@outfall/client';
import { PLANS, type Plan, parseUri } from '@outfall/domain';
import type { CliCommand } from '../cli-command.ts';
import { printAccepted, type WriteFlags, withReason } from '../flows/change.ts';
import { type DeletionFlags, deleteAfterAsking, withDeletionFlags } from '../flows/deletion.ts';
import { oneOf } from '../input/option-values.ts';
import { organizationUri } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { hint, type OutputFlags } from '../terminal/output.ts';
import { printTable } from '../terminal/table.ts';

interface CreateFlags extends WriteFlags {
  readonly plan?: Plan;
  readonly namespace?: string;
}

export function addOrgCommands(program: CliCommand): void {
  const org = program.group('org', 'Create, list and delete organizations');

  withReason(org.leaf('create <org>', 'Create an organization', 'org create acme --plan pro'))
    .option('--plan <plan>', `${PLANS.join(' or ')} (default: community)`, oneOf(PLANS))
    .option('--namespace <name>', "its workloads' Kubernetes namespace (default: its name)")
    .action(create);
  org.leaf('list', 'List the organizations that the token sees', 'org list').action(list);
  withReason(
    org.leaf('set-plan <org>', 'Set the plan, and so how long telemetry is kept', 'org set-plan acme pro'),
  )
    .argument('<plan>', PLANS.join(' or '), oneOf(PLANS))
    .action(setPlan);
  withDeletionFlags(
    org.leaf('delete <org>', 'Delete an organization and all its databases', 'org delete acme --dry-run'),
  ).action(async (given: string, flags: DeletionFlags) => {
    const uri = organizationUri(given);
    await deleteAfterAsking(await connect(), uri, flags);
  });
}

async function create(given: string, flags: CreateFlags): Promise<void> {
  const { organization: name = '' } = parseUri(organizationUri(given));
  const { plan, namespace, reason } = flags;
  const created = await (await connect()).createOrganization({ name, plan, namespace, reason });
  printAccepted(flags, created, `Created ${created.uri}`);
  hint(`Give it a database with "outfall db create ${created.uri}:NAME".`);
}

async function list(flags: OutputFlags): Promise<void> {
  printTable(
    flags,
    await collect((await connect()).organizations()),
    {
      ORGANIZATION: ({ uri }) => uri,
      PLAN: ({ plan }) => plan,
      NAMESPACE: ({ namespace }) => namespace,
      DATABASES: ({ databases }) => `${databases}`,
    },
    'No organizations yet. Create one with "outfall org create NAME".',
  );
}

async function setPlan(given: string, plan: Plan, flags: WriteFlags): Promise<void> {
  const uri = organizationUri(given);
  const accepted = await (await connect()).setPlan(uri, plan, { reason: flags.reason });
  printAccepted(flags, accepted, `Moved ${uri} to the ${plan} plan`, `${uri} is on the ${plan} plan already`);
}
