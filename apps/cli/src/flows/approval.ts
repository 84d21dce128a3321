import type { CliCommand } from '../cli-command.ts';
import { UsageError } from '../failure.ts';
import { confirm, isInteractive } from '../terminal/prompt.ts';

export interface ApprovalFlags {
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

export function withYes(command: CliCommand): CliCommand {
  return command.option('-y, --yes', 'do not ask first');
}

/** What cannot be undone needs a terminal to ask on, or `--yes`. */
export function requireTerminal(): void {
  if (isInteractive()) return;
  throw new UsageError('Nothing was changed. There is no terminal to ask on, so add --yes.');
}

export async function requireApproval(question: string): Promise<void> {
  requireTerminal();
  await confirm(question);
}

/** For a save. It can be reverted, so a script is not asked. */
export function ifOnTerminal({ yes }: ApprovalFlags, question: string): string | undefined {
  return isInteractive() && !yes ? question : undefined;
}
