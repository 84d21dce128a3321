import type { OutfallClient, ProjectUpdate } from '@outfall/client';
import { formatUri, parseUri, Refusal } from '@outfall/domain';
import type { CliCommand } from '../cli-command.ts';
import { type ChangeFlags, printAccepted, waitIfAsked, withChangeFlags } from '../flows/change.ts';
import { type DeletionFlags, deleteAfterAsking, withDeletionFlags } from '../flows/deletion.ts';
import { currentProject } from '../input/default-uri.ts';
import { type AsOfFlags, atOption } from '../input/points.ts';
import { printJson } from '../terminal/output.ts';
import { addTelemetryCommands } from './telemetry-commands.ts';
import type { WorkloadKind } from './workload-kind.ts';

const VERBS = [
  ['start', 'Start it on the newest revision', 'Starting', 'is running already'],
  ['stop', 'Stop its pods', 'Stopping', 'is stopped already'],
  ['restart', 'Restart its pods on the newest revision', 'Restarting', 'is restarting already'],
] as const;

/** What `db` and `service` have in common. */
export function addWorkloadCommands(group: CliCommand, kind: WorkloadKind): void {
  const leaf = (name: string, summary: string, flags = ''): CliCommand =>
    group.leaf(`${name} ${kind.argument}`, summary, `${group.name()} ${name} ${kind.example}${flags}`);

  for (const [verb, summary, doing, already] of VERBS) {
    withChangeFlags(leaf(verb, summary, ' --wait')).action(
      async (given: string | undefined, flags: ChangeFlags) => {
        const [client, uri] = await kind.find(given);
        const accepted = await client[verb](uri, { reason: flags.reason });
        printAccepted(flags, accepted, `${doing} ${uri}`, `${uri} ${already}`);
        await waitIfAsked(client, uri, accepted, flags);
      },
    );
  }

  withChangeFlags(leaf('update', "Apply the project file's endpoint and protocol", ' --wait')).action(
    async (given: string | undefined, flags: ChangeFlags) => update(...(await kind.find(given)), flags),
  );

  withDeletionFlags(leaf('delete', 'Delete it for good. Its history stays', ' --dry-run')).action(
    async (given: string | undefined, flags: DeletionFlags) =>
      deleteAfterAsking(...(await kind.find(given)), flags),
  );

  leaf('config', 'Print the collector config that it would start with, credentials masked')
    .addOption(atOption())
    .action(async (given: string | undefined, flags: AsOfFlags) => {
      const [client, uri] = await kind.find(given);
      printJson(await client.config(uri, flags));
    });

  addTelemetryCommands(leaf, kind);
}

async function update(client: OutfallClient, uri: string, flags: ChangeFlags): Promise<void> {
  const accepted = await client.update(uri, await projectSettings(uri), { reason: flags.reason });
  printAccepted(flags, accepted, `Updated ${uri}`, `${uri} has the project file's settings already`);
  await waitIfAsked(client, uri, accepted, flags);
}

/** A missing entry is refused: taking it as empty would clear the settings whenever the folder is wrong. */
async function projectSettings(workload: string): Promise<ProjectUpdate> {
  const database = formatUri({ ...parseUri(workload), service: undefined });
  const project = await currentProject();
  const entry = project?.databases.find(({ uri }) => uri === database);
  if (entry) return { endpoint: entry.endpoint, protocol: entry.protocol };
  throw new Refusal(
    'not_found',
    project
      ? `${project.path} has no entry with name = '${database}'. Add one.`
      : 'There is no pixeltable.toml, or pyproject.toml with [tool.pixeltable], in this folder or above it.',
  );
}
