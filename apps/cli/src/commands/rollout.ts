import { type Accepted, collect, type OutfallClient, type RolloutView } from '@outfall/client';
import { FLEET_URI, parseUri } from '@outfall/domain';
import type { CliCommand } from '../cli-command.ts';
import { Failure, UsageError } from '../failure.ts';
import {
  type ChangeFlags,
  printAccepted,
  waitIfAsked,
  withChangeFlags,
  withReason,
} from '../flows/change.ts';
import { checkApplied, timeoutOption, waitAloud } from '../flows/wait.ts';
import { checkRollouts, watchRollouts } from '../flows/watch-rollouts.ts';
import { uriOrDefault } from '../input/default-uri.ts';
import { wholeNumber } from '../input/option-values.ts';
import { isPosition } from '../input/points.ts';
import { isUri, readUri, SCOPE_OR_FLEET } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { hint, type OutputFlags, print, printJson } from '../terminal/output.ts';
import { printTable, table } from '../terminal/table.ts';
import { ROLLOUT_COLUMNS } from '../views/rollouts.ts';

const MAX_PAGE_ROLLOUTS = 1000;

const CONTROLS = {
  pause: { send: 'pauseRollout', done: 'Paused', already: 'is paused already' },
  resume: { send: 'resumeRollout', done: 'Resumed', already: 'is running already' },
} as const;

export function addRolloutCommands(program: CliCommand): void {
  const rollout = program.group('rollout', 'Start, follow, pause and resume restarts of many workloads');

  rollout
    .leaf('list [uri]', 'List rollouts, newest first', 'rollout list pxt://acme')
    .option('--limit <count>', 'how many', wholeNumber(1, 100_000), 20)
    .action(list);
  rollout
    .leaf(
      'status [id-or-uri]',
      "Show a rollout's progress, or that of a scope's unfinished ones",
      'rollout status 1042 --wait',
      'rollout status pxt://acme',
    )
    .option('--wait', 'follow it to its end, and fail if it halts')
    .addOption(timeoutOption().implies({ wait: true }))
    .action(status);
  withChangeFlags(
    rollout.leaf(
      'start [uri]',
      'Restart every pending workload in a scope or, after an upgrade, in the fleet',
      'rollout start pxt://acme --wait',
      'rollout start pxt://',
    ),
  ).action(start);
  withReason(
    rollout.leaf(
      'pause <id-or-uri>',
      'Restart no more. Those that are restarting finish',
      'rollout pause 1042',
    ),
  ).action((given: string, flags: ChangeFlags) => control('pause', given, flags));
  withChangeFlags(
    rollout.leaf('resume <id-or-uri>', 'Go on after a pause or a halt', 'rollout resume 1042 --wait'),
  ).action((given: string, flags: ChangeFlags) => control('resume', given, flags));
}

async function list(given: string | undefined, flags: OutputFlags & { limit: number }): Promise<void> {
  const uri = readUri(given ?? FLEET_URI, SCOPE_OR_FLEET);
  const { limit } = flags;
  const pageSize = Math.min(limit + 1, MAX_PAGE_ROLLOUTS);
  const found = await collect((await connect()).rollouts(uri, { limit: pageSize }), limit + 1);
  printTable(flags, found.slice(0, limit), ROLLOUT_COLUMNS, noneIn(uri, 'rollout'));
  if (found.length > limit) hint('There are earlier ones. Raise --limit to see them.');
}

async function status(given: string | undefined, flags: ChangeFlags): Promise<void> {
  const target = readTarget(given ?? FLEET_URI);
  const client = await connect();
  const byId = typeof target === 'number';
  const listed = byId ? [] : await unfinished(client, target);
  const ids = byId ? [target] : listed.map(({ id }) => id);

  let rollouts = listed;
  if (flags.wait) rollouts = await watchRollouts(client, ids, flags.timeout);
  else if (byId) rollouts = [await client.rollout(target)];
  print(flags, byId ? rollouts[0] : rollouts, () => table(rollouts, ROLLOUT_COLUMNS));
  if (!byId && rollouts.length === 0) hint(noneIn(target, 'unfinished rollout'));
  if (flags.wait) checkRollouts(rollouts);
}

async function start(given: string | undefined, flags: ChangeFlags): Promise<void> {
  const uri = await uriOrDefault(given, SCOPE_OR_FLEET);
  const client = await connect();
  const accepted = await client.startRollout(uri, { reason: flags.reason });
  printAccepted(flags, accepted, `Restarting whatever is pending in ${uri}`);
  if (uri !== FLEET_URI || !flags.wait) return waitIfAsked(client, uri, accepted, flags);

  // Each organization has joined with a later command of its own, so this position is applied before they are.
  const outcome = await waitAloud(client, { timeoutMs: flags.timeout });
  checkApplied({
    ...outcome,
    failures: outcome.failures.filter(({ position }) => position >= accepted.position),
  });
  hint('Done.');
}

async function control(verb: keyof typeof CONTROLS, given: string, flags: ChangeFlags): Promise<void> {
  const { send, done, already } = CONTROLS[verb];
  const target = readTarget(given);
  const client = await connect();
  const byId = typeof target === 'number';
  const ids = byId
    ? [target]
    : (await unfinished(client, target)).flatMap(({ id, queued }) => (queued > 0 ? id : []));
  if (!byId && ids.length === 0) throw new Failure(noneIn(target, `rollout to ${verb}`));

  const answers: (Accepted & { id: number })[] = [];
  for (const id of ids) {
    const accepted = await client[send](id, { reason: flags.reason });
    answers.push({ id, ...accepted });
    // Said at once, since the next may be refused.
    if (!flags.json) printAccepted(flags, accepted, `${done} rollout ${id}`, `Rollout ${id} ${already}`);
  }
  if (flags.json) printJson(byId ? answers[0] : answers);
  if (!flags.wait) return;
  checkRollouts(await watchRollouts(client, ids, flags.timeout));
  hint('Done.');
}

function readTarget(given: string): number | string {
  if (isPosition(given)) return Number(given);
  if (isUri(given)) return readUri(given, SCOPE_OR_FLEET);
  throw new UsageError("Give a rollout's id, or a URI that starts with pxt://.");
}

function unfinished(client: OutfallClient, uri: string): Promise<RolloutView[]> {
  return collect(client.rollouts(uri, { unfinished: true }));
}

function noneIn(uri: string, what: string): string {
  const aside = parseUri(uri).database
    ? " One that began in its organization is under the organization's URI."
    : '';
  return `${uri} has no ${what}.${aside}`;
}
