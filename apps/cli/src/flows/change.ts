import type { Accepted, OutfallClient } from '@outfall/client';
import type { CliCommand } from '../cli-command.ts';
import { hint, type OutputFlags, print } from '../terminal/output.ts';
import { checkApplied, timeoutOption, waitAloud } from './wait.ts';

export interface WriteFlags extends OutputFlags {
  readonly reason?: string;
}

export interface ChangeFlags extends WriteFlags {
  readonly wait?: boolean;
  readonly timeout?: number;
}

export function withReason(command: CliCommand): CliCommand {
  return command.option('--reason <text>', 'why, for the history');
}

/** For a command that has effects on pods. */
export function withChangeFlags(command: CliCommand): CliCommand {
  return withReason(command)
    .option('--wait', 'return once it is applied, and fail if a restart does')
    .addOption(timeoutOption().implies({ wait: true }));
}

export function printAccepted(flags: OutputFlags, accepted: Accepted, done: string, unchanged = done): void {
  print(flags, accepted, () => [
    accepted.recorded ? `${done} (position ${accepted.position}).` : `${unchanged}.`,
  ]);
}

export async function waitIfAsked(
  client: OutfallClient,
  uri: string,
  { position }: Accepted,
  { wait, timeout }: ChangeFlags,
): Promise<void> {
  if (!wait) return;
  checkApplied(await waitAloud(client, { uri, position, timeoutMs: timeout }));
  hint('Done.');
}
