import type { OutfallClient, Saved, SaveOptions } from '@outfall/client';
import { backendOfKey } from '@outfall/domain';
import { listOf } from '@outfall/wording';
import type { CliCommand } from '../cli-command.ts';
import { wholeNumber } from '../input/option-values.ts';
import { hint, print, tell, warn } from '../terminal/output.ts';
import { confirm } from '../terminal/prompt.ts';
import { planLines, savedLines } from '../views/saved.ts';
import { releaseCommand } from '../views/workloads.ts';
import { type ChangeFlags, waitIfAsked, withChangeFlags } from './change.ts';

export interface SaveFlags extends ChangeFlags {
  readonly dryRun?: boolean;
  readonly restart: boolean;
  readonly ifVersion?: number;
}

export interface Save<Answer extends Saved = Saved> {
  readonly client: OutfallClient;
  readonly scope: string;
  readonly flags: SaveFlags;
  send(options: SaveOptions): Promise<Answer>;
  /** Show the plan and ask this first. */
  readonly question?: string;
  /** Says what is particular to the command, before any wait. */
  remark?(answer: Answer): void;
}

export function withSaveFlags(command: CliCommand): CliCommand {
  return withChangeFlags(command)
    .option('--dry-run', 'print the plan, and save nothing')
    .option('--no-restart', 'leave the workloads pending, until a restart or "rollout start"')
    .option('--if-version <version>', 'save only if the scope still has this version', wholeNumber(0));
}

/** Every command that changes secrets ends here, so each plans, reports and waits alike. */
export async function save<Answer extends Saved>(request: Save<Answer>): Promise<void> {
  const { client, scope, flags, send, remark } = request;
  const { reason, dryRun, restart } = flags;
  const options: SaveOptions = {
    reason,
    dryRun,
    apply: restart ? 'auto' : 'manual',
    ifVersion: flags.ifVersion,
  };

  const saved = await send({ ...options, ...(await approve(request, options)) });
  print(flags, saved, () => (dryRun ? planLines(scope, saved) : savedLines(scope, saved)));
  remark?.(saved);
  if (dryRun)
    return hint(`Nothing was saved. --if-version ${saved.version} saves only if the scope stays as it is.`);

  warnOfWaiting(scope, saved, restart);
  await warnOfInactiveBackends(client, scope, saved);
  if (saved.recorded && restart && saved.waiting.length === 0 && !flags.wait) {
    hint(`Workloads that it changes restart by themselves. "outfall wait ${scope}" follows them.`);
  }
  await waitIfAsked(client, scope, saved, flags);
}

/** Pins the version, so that what is saved is what was approved. */
async function approve({ scope, send, question }: Save, options: SaveOptions): Promise<SaveOptions> {
  if (!question || options.dryRun) return {};
  const plan = await send({ ...options, dryRun: true });
  if (plan.changed.length > 0) {
    tell(...planLines(scope, plan));
    await confirm(question);
  }
  return { ifVersion: plan.version };
}

function warnOfWaiting(scope: string, { waiting }: Saved, automatic: boolean): void {
  if (waiting.length === 0) return;
  const why = automatic ? ', behind an earlier save that restarted nothing' : '';
  warn(`Waiting for a restart${why}: ${listOf(waiting)}.`);
  warn(`Apply it with: ${releaseCommand(scope, waiting)}`);
}

/** A save can be valid and still leave its backend unable to send. */
async function warnOfInactiveBackends(
  client: OutfallClient,
  scope: string,
  { changed }: Saved,
): Promise<void> {
  const touched = new Set(changed.flatMap((key) => backendOfKey(key) ?? []));
  if (touched.size === 0) return;
  try {
    for await (const { name, problem } of client.backends(scope)) {
      if (problem && touched.has(name)) warn(`${name} is inactive. ${problem}`);
    }
  } catch {
    // The save is stored, so the command has not failed.
    warn(`Could not check that the backends are active. See "outfall backend list ${scope}".`);
  }
}
