import type { CliCommand } from '../cli-command.ts';
import { type ChangeFlags, printAccepted, waitIfAsked, withChangeFlags } from '../flows/change.ts';
import { SCOPE, uriOrDefault } from '../input/uris.ts';
import { connect } from '../server/connect.ts';

export function addRolloutCommands(program: CliCommand): void {
  const rollout = program.group('rollout', 'Apply pending changes to many workloads');

  withChangeFlags(
    rollout.leaf(
      'start [uri]',
      'Restart every pending workload in a scope',
      'rollout start pxt://acme --wait',
    ),
  ).action(start);
}

async function start(given: string | undefined, flags: ChangeFlags): Promise<void> {
  const uri = await uriOrDefault(given, SCOPE);
  const client = await connect();
  const accepted = await client.startRollout(uri, { reason: flags.reason });
  printAccepted(flags, accepted, `Restarting whatever is pending in ${uri}`);
  await waitIfAsked(client, uri, accepted, flags);
}
