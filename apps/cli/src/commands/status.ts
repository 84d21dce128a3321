import { FLEET_URI } from '@outfall/domain';
import type { CliCommand } from '../cli-command.ts';
import { checkApplied, timeoutOption, waitAloud } from '../flows/wait.ts';
import { readUri, SCOPE_OR_FLEET } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { type OutputFlags, print } from '../terminal/output.ts';
import { statusLines } from '../views/status.ts';

export function addStatusCommands(program: CliCommand): void {
  program
    .leaf(
      'status [uri]',
      'Show how far accepted changes have come, and what holds them up',
      'status pxt://acme',
    )
    .action(status);
  program
    .leaf(
      'wait [uri]',
      'Return once everything accepted so far is applied, and fail if a restart did',
      'wait pxt://acme:orders --timeout 2m',
    )
    .addOption(timeoutOption())
    .action(wait);
}

async function status(given: string | undefined, flags: OutputFlags): Promise<void> {
  const uri = readUri(given ?? FLEET_URI, SCOPE_OR_FLEET);
  const client = await connect();
  const [status, caller] = await Promise.all([client.status(uri), client.me()]);
  print(flags, status, () => statusLines(client.url, caller, status));
}

async function wait(given: string | undefined, flags: OutputFlags & { timeout?: number }): Promise<void> {
  const uri = readUri(given ?? FLEET_URI, [...SCOPE_OR_FLEET, 'service']);
  const outcome = await waitAloud(await connect(), { uri, timeoutMs: flags.timeout });
  const succeeded = outcome.applied && outcome.failures.length === 0;
  print(flags, outcome, () =>
    succeeded ? [`Everything up to position ${outcome.position} is applied.`] : [],
  );
  checkApplied(outcome);
}
