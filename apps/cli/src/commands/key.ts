import { count } from '@outfall/wording';
import type { CliCommand } from '../cli-command.ts';
import { printAccepted, type WriteFlags, withReason } from '../flows/change.ts';
import { connect } from '../remote/connect.ts';

export function addKeyCommands(program: CliCommand): void {
  const key = program.group('key', 'Rotate the master key');

  withReason(
    key.leaf('rotate', 'Wrap every data key under the new master key. Nothing restarts', 'key rotate'),
  ).action(rotate);
}

async function rotate(flags: WriteFlags): Promise<void> {
  const rotated = await (await connect()).rotateKey({ reason: flags.reason });
  const under = `under the master key ${rotated.masterKeyId}`;
  printAccepted(
    flags,
    rotated,
    `Wrapped ${count(rotated.rewrapped, 'data key')} ${under}`,
    `No data key needed rewrapping. All are ${under}`,
  );
}
