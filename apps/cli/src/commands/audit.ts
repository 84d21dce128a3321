import { collect, type EventFilters } from '@outfall/client';
import { FLEET_URI } from '@outfall/domain';
import type { CliCommand } from '../cli-command.ts';
import { UsageError } from '../failure.ts';
import { uriOrDefault } from '../input/default-uri.ts';
import { filtersOf, filterWords, withFilterFlags, withPeriodFlags } from '../input/event-filters.ts';
import { oneOf } from '../input/option-values.ts';
import { SCOPE } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { historyScope } from '../remote/history-scope.ts';
import { hint, type OutputFlags, pour, printJson, warn } from '../terminal/output.ts';
import { printTable } from '../terminal/table.ts';
import { asciiJson, inertLines } from '../terminal/text.ts';
import { DESTINATION_COLUMNS } from '../views/explanations.ts';
import { verify } from './audit-verify.ts';

interface ExportFlags extends OutputFlags, EventFilters {
  readonly format: 'jsonl' | 'csv';
}

export function addAuditCommands(program: CliCommand): void {
  const audit = program.group('audit', 'Export and verify the log, and see where telemetry went');

  audit
    .leaf(
      'verify [uri]',
      'Check the hash chain of the live log or of an export, and name the first bad event',
      'audit verify pxt:// --checkpoint checkpoint.json',
      'audit verify --file log.jsonl --checkpoint checkpoint.json',
    )
    .option('--file <path>', 'an export in JSON Lines, or - for stdin; needs no server')
    .option('--checkpoint <path>', 'an earlier checkpoint, which exposes a truncation or a rewrite')
    .action(verify);
  audit
    .leaf('checkpoint [uri]', 'Print a checkpoint, to keep somewhere else', 'audit checkpoint pxt://')
    .action(checkpoint);
  withFilterFlags(
    audit
      .leaf(
        'export [uri]',
        'Print the history, oldest first, as JSON Lines or CSV',
        'audit export pxt://',
        'audit export pxt://acme --since 30d --format csv',
      )
      .option('--format <format>', 'jsonl or csv', oneOf(['jsonl', 'csv']), 'jsonl'),
  ).action(exportHistory);
  withPeriodFlags(
    audit.leaf(
      'destinations [uri]',
      'List the hosts that pods sent to, from when to when, and who set each',
      'audit destinations pxt://acme:orders --since 30d',
    ),
  ).action(destinations);
}

async function checkpoint(given: string | undefined): Promise<void> {
  const [client, uri] = await historyScope(given);
  printJson(await client.checkpoint(uri));
  hint("Keep it where nobody who can write to Outfall's database can change it.");
}

async function exportHistory(given: string | undefined, flags: ExportFlags): Promise<void> {
  const { format } = flags;
  if (flags.json && format === 'csv') throw new UsageError('Give --json or --format csv, not both.');
  const [client, uri] = await historyScope(given);

  for await (const text of client.export(uri, { ...filtersOf(flags), format })) {
    // PowerShell passes what it redirects through a code page, which only ASCII survives with its hashes intact.
    const safe = format === 'jsonl' ? asciiJson(text) : process.stdout.isTTY ? inertLines(text) : text;
    if (!(await pour(safe))) return;
  }
  const selection = [uri, ...filterWords(flags)].join(' ');
  if (selection !== FLEET_URI) warn(`This export is partial: it holds only the events of ${selection}.`);
}

async function destinations(given: string | undefined, flags: OutputFlags & EventFilters): Promise<void> {
  const uri = await uriOrDefault(given, SCOPE);
  const period = filtersOf(flags);
  printTable(
    flags,
    await collect((await connect()).destinations(uri, period)),
    DESTINATION_COLUMNS,
    `No pod of ${uri} had a backend other than the built-in one${period.since || period.until ? ' in that period' : ''}.`,
  );
}
