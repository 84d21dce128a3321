import type { CliCommand } from '../cli-command.ts';
import { type ApprovalFlags, requireApproval, withYes } from '../flows/approval.ts';
import { type WriteFlags, withReason } from '../flows/change.ts';
import { print, tell } from '../terminal/output.ts';
import { recoveredLines, surveyLines } from '../views/recovery.ts';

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

async function run(flags: WriteFlags & ApprovalFlags): Promise<void> {
  const { recover } = await import('../recovery/recover.ts');
  const asks = !flags.dryRun && !flags.yes;
  const { survey, recovered } = await recover(flags.reason?.trim() || undefined, async (found) => {
    if (!asks) return !flags.dryRun;
    tell(...surveyLines(found));
    await requireApproval('Begin a new epoch?');
    return true;
  });

  const { highestEpoch: _, ...found } = survey;
  print(flags, { ...found, recovered }, () => [
    ...(asks ? [] : surveyLines(survey)),
    ...(recovered ? recoveredLines(recovered, survey) : ['Nothing was changed.']),
  ]);
}
