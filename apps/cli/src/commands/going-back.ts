import type { CliCommand } from '../cli-command.ts';
import { UsageError } from '../failure.ts';
import { type SaveFlags, save, withSaveFlags } from '../flows/save.ts';
import { leadingUri, uriOrDefault } from '../input/default-uri.ts';
import { isPosition, point } from '../input/points.ts';
import { SCOPE } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';

export function addGoingBackCommands(program: CliCommand): void {
  withSaveFlags(
    program.leaf(
      'revert [uri] [position]',
      'Take one save back, as a new save',
      'revert pxt://acme:orders 1042 --dry-run',
    ),
  ).action(revert);
  withSaveFlags(
    program
      .leaf(
        'restore [uri]',
        "Bring a scope's own secrets back to how they were, as a new save",
        'restore pxt://acme:orders --to 2027-01-03T09:00:00Z --dry-run',
      )
      .requiredOption('--to <point>', 'a position, a time, a date or an age such as 2d', point),
  ).action(restore);
}

async function revert(
  first: string | undefined,
  second: string | undefined,
  flags: SaveFlags,
): Promise<void> {
  const [scope, position = '', extra] = await leadingUri([first, second]);
  if (!isPosition(position) || extra !== undefined) {
    throw new UsageError('Give the position of one save, as "outfall history" shows it.');
  }
  const client = await connect();
  await save({ client, scope, flags, send: (options) => client.revert(scope, Number(position), options) });
}

async function restore(given: string | undefined, flags: SaveFlags & { to: string }): Promise<void> {
  const scope = await uriOrDefault(given, SCOPE);
  const client = await connect();
  await save({ client, scope, flags, send: (options) => client.restore(scope, flags.to, options) });
}
