import type { CliCommand } from '../cli-command.ts';
import { UsageError } from '../failure.ts';
import { withReason } from '../flows/change.ts';
import { type DeletionFlags, withYes } from '../flows/deletion.ts';
import { print, tell } from '../terminal/output.ts';
import { confirm, isInteractive } from '../terminal/prompt.ts';
import { surveyLines } from '../views/recovery.ts';

export function addRecoverCommand(program: CliCommand): void {
  const command = program
    .leaf(
      'recover',
      "After a restore: tell what was lost, and begin a new epoch. Takes the server's settings",
      'recover --dry-run',
      'recover --yes',
    )
    .option('--dry-run', 'tell what is ahead of the log, and begin no epoch');
  withYes(withReason(command)).action(run);
}

async function run(flags: DeletionFlags): Promise<void> {
  const { recover } = await import('../recovery/recover.ts');
  const asks = !flags.dryRun && !flags.yes;
  const { survey, recovered } = await recover(flags.reason?.trim() || undefined, async (found) => {
    if (!asks) return !flags.dryRun;
    tell(...surveyLines(found));
    if (!isInteractive()) {
      throw new UsageError('Nothing was changed. There is no terminal to ask on, so add --yes.');
    }
    await confirm('Begin a new epoch?');
    return true;
  });

  const { highestEpoch: _, ...found } = survey;
  print(flags, { ...found, recovered }, () => [
    ...(asks ? [] : surveyLines(survey)),
    recovered
      ? `Began epoch ${recovered.epoch} (position ${recovered.position}). Outfall can serve now.`
      : 'Nothing was changed.',
  ]);
}
