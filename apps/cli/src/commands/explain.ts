import type { CliCommand } from '../cli-command.ts';
import { UsageError } from '../failure.ts';
import { leadingUri, uriOrDefault } from '../input/default-uri.ts';
import { wholeNumber } from '../input/option-values.ts';
import { isPoint, POINT_FORMATS } from '../input/points.ts';
import { SCOPE } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { hint, type OutputFlags, print } from '../terminal/output.ts';
import { diffLines } from '../views/diff.ts';
import { eventLines, whyLines } from '../views/explanations.ts';

export function addExplainCommands(program: CliCommand): void {
  program
    .leaf('show', 'Show one event, with its causes and its effects', 'show 1042')
    .argument('<position>', 'as the history shows it', wholeNumber(1))
    .action(show);
  program
    .leaf(
      'diff [uri] [from] [to]',
      'Compare keys and backends between two positions or times. The second is by default now',
      'diff pxt://acme:orders 2027-01-01 1042',
      'diff pxt://acme 2d',
    )
    .action(diff);
  program
    .leaf('why [uri]', 'Show who set each key that a workload runs with', 'why pxt://acme:orders')
    .action(why);
}

async function show(position: number, flags: OutputFlags): Promise<void> {
  const detail = await (await connect()).event(position);
  print(flags, detail, () => eventLines(detail));
  if (detail.moreEffects)
    hint(`Those are its first ${detail.effects.length} effects. The history has the rest.`);
}

async function diff(
  first: string | undefined,
  second: string | undefined,
  third: string | undefined,
  flags: OutputFlags,
): Promise<void> {
  const [uri, ...points] = await leadingUri([first, second, third], [...SCOPE, 'service']);
  const [from, to] = points.map((text) => text.trim());
  if (from === undefined || points.length > 2 || !points.every(isPoint)) {
    throw new UsageError(`Give one or two points to compare. Each is ${POINT_FORMATS}.`);
  }
  const found = await (await connect()).diff(uri, from, to);
  print(flags, found, () => diffLines(uri, found));
}

async function why(given: string | undefined, flags: OutputFlags): Promise<void> {
  const uri = await uriOrDefault(given, ['database', 'service']);
  const found = await (await connect()).why(uri);
  print(flags, found, () => whyLines(found));
}
