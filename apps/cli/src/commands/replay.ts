import type { Rebuild } from '@outfall/client';
import { count } from '@outfall/wording';
import type { CliCommand } from '../cli-command.ts';
import { Failure } from '../failure.ts';
import type { ChangeFlags } from '../flows/change.ts';
import { DEFAULT_TIMEOUT_MS, poll } from '../flows/poll.ts';
import { timeoutOption } from '../flows/wait.ts';
import { wholeNumber } from '../input/option-values.ts';
import { connect } from '../remote/connect.ts';
import { hint, type OutputFlags, print } from '../terminal/output.ts';
import { align } from '../terminal/table.ts';
import type { Text } from '../terminal/text.ts';
import { holdUps } from '../views/status.ts';

export function addReplayCommands(program: CliCommand): void {
  const replay = program.group('replay', 'Rebuild the projections from the log, or publish it again');

  replay
    .leaf(
      'rebuild',
      'Fold the log afresh, and repair the rows that differ. Nothing restarts',
      'replay rebuild --check',
    )
    .option('--check', 'only compare, and fail if a row differs')
    .action(rebuild);
  replay
    .leaf('republish', 'Publish the log to Kafka again', 'replay republish --from 1042 --wait')
    .option('--from <position>', 'the first event to publish (default: the first of all)', wholeNumber(0))
    .option('--wait', 'return once it is published')
    .addOption(timeoutOption().implies({ wait: true }))
    .action(republish);
}

async function rebuild(flags: OutputFlags & { check?: boolean }): Promise<void> {
  const client = await connect();
  const { id, head } = await client.startRebuild({ check: flags.check });
  const ended = await poll(Infinity, async (progress) => {
    const latest = await client.rebuild();
    if (latest.id !== id)
      throw new Failure('Another rebuild has begun, so the outcome of this one is not known.');
    if (latest.state !== 'running') return latest;
    return void progress.show(...eventsDone('Folded', latest.position, head));
  });
  if (ended.state === 'failed') throw new Failure(`The rebuild failed. ${ended.error}`);

  const wrong = Object.entries(ended.differences ?? {}).filter(([, rows]) => rows > 0);
  print(flags, ended, () => rebuildLines(ended, wrong));
  if (ended.check && wrong.length > 0) {
    throw new Failure('The projections differ from the log. "outfall replay rebuild" repairs them.');
  }
}

function rebuildLines({ check, position }: Rebuild, wrong: readonly [string, number][]): Text[] {
  if (wrong.length === 0) return [`The projections match the log, up to position ${position}.`];
  return [
    `${check ? 'These differ from' : 'Repaired from'} the log, up to position ${position}:`,
    ...align(wrong.map(([name, rows]) => [`  ${name}`, count(rows, 'row')])),
  ];
}

async function republish(flags: ChangeFlags & { from?: number }): Promise<void> {
  const client = await connect();
  const begun = await client.republish(flags.from || undefined);
  const total = begun.head - begun.from + 1;
  print(flags, begun, () => [`Publishing ${count(total, 'event')} again, from position ${begun.from}.`]);
  if (!flags.wait) return;

  await poll(flags.timeout ?? DEFAULT_TIMEOUT_MS, async (progress) => {
    const status = await client.status();
    const relay = status.consumers.find(({ name }) => name === 'relay');
    if (!relay) throw new Failure('No relay publishes to Kafka any more.');
    const published = status.head - relay.lag;
    if (published >= begun.head) return published;
    for (const line of holdUps(status)) progress.sayOnce(line);
    return void progress.show(...eventsDone('Published', Math.max(published - begun.from + 1, 0), total));
  });
  hint('Done.');
}

function eventsDone(verb: string, done: number, total: number): [words: string, done: number, total: number] {
  return [`${verb} ${Math.min(done, total)} of ${count(total, 'event')}`, done, total];
}
