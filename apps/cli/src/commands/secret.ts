import { collect, type SecretsEdit } from '@outfall/client';
import { canonicalKey } from '@outfall/domain';
import type { CliCommand } from '../cli-command.ts';
import { UsageError } from '../failure.ts';
import { type ApprovalFlags, ifOnTerminal, withYes } from '../flows/approval.ts';
import { type Save, type SaveFlags, save, withSaveFlags } from '../flows/save.ts';
import { checkKeys, readAssignments } from '../input/assignments.ts';
import { leadingUri, uriAndWord, uriOrDefault } from '../input/default-uri.ts';
import { repeated } from '../input/option-values.ts';
import { type AsOfFlags, atOption } from '../input/points.ts';
import { readInput } from '../input/read-input.ts';
import { SCOPE } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { type OutputFlags, warn } from '../terminal/output.ts';
import { printTable } from '../terminal/table.ts';
import { addLeakedKeyCommands } from './leaked-key.ts';

export function addSecretCommands(program: CliCommand): void {
  const secret = program.group('secret', 'Set, delete, list and erase secrets. Values are never shown');

  withSaveFlags(
    secret.leaf(
      'set [uri] [KEY=VALUE...]',
      'Set keys, all or none. A first KEY without a value is asked for, or read from stdin',
      'secret set pxt://acme:orders REGION=eu OTEL_TRACES_SAMPLER_ARG=0.25 --wait',
      'secret set pxt://acme OPENAI_API_KEY',
      'secret set pxt://acme --from-file OTEL_EXPORTER_OTLP_CERTIFICATE=ca.pem',
    ),
  )
    .option('--from-file <KEY=PATH>', "take a key's value from a file; repeatable", repeated)
    .action(set);
  withYes(
    withSaveFlags(
      secret.leaf(
        'delete [uri] [KEY...]',
        "Unset keys. A database then inherits its organization's again",
        'secret delete pxt://acme:orders REGION',
      ),
    ),
  ).action(unset);
  secret
    .leaf('list [uri]', 'List the keys that a scope sets or inherits', 'secret list pxt://acme:orders')
    .addOption(atOption())
    .action(list);
  withSaveFlags(
    secret.leaf(
      'import [uri] [file]',
      'Set every key of a .env or JSON file, or none. The file - is stdin',
      'secret import pxt://acme:orders .env --dry-run',
    ),
  ).action(importFile);
  addLeakedKeyCommands(secret);
}

async function set(
  first: string | undefined,
  rest: string[],
  flags: SaveFlags & { fromFile?: string[] },
): Promise<void> {
  const [scope, ...words] = await leadingUri([first, ...rest]);
  if (words.length === 0 && !flags.fromFile) throw new UsageError('Give at least one KEY=VALUE.');
  await save(await saving(scope, { set: await readAssignments(words, flags.fromFile) }, flags));
}

async function unset(
  first: string | undefined,
  rest: string[],
  flags: SaveFlags & ApprovalFlags,
): Promise<void> {
  const [scope, ...words] = await leadingUri([first, ...rest]);
  if (words.length === 0) throw new UsageError('Give at least one KEY.');
  checkKeys(words);
  const keys = new Set(words.map(canonicalKey));
  await save({
    ...(await saving(scope, { unset: [...keys] }, flags)),
    question: ifOnTerminal(flags, 'Delete?'),
    remark({ changed }) {
      if (changed.length === keys.size) return;
      warn(
        `${scope} does not set ${keys.size - changed.length} of the keys named. See "outfall secret list ${scope}".`,
      );
    },
  });
}

async function list(given: string | undefined, flags: OutputFlags & AsOfFlags): Promise<void> {
  const uri = await uriOrDefault(given, SCOPE);
  printTable(
    flags,
    await collect((await connect()).secrets(uri, flags)),
    {
      KEY: ({ key }) => key,
      SCOPE: ({ scope }) => scope,
      NOTE: ({ overridesOrg }) => (overridesOrg ? "overrides the organization's" : ''),
    },
    flags.at
      ? 'It had no secrets then.'
      : `No secrets yet. Set one with "outfall secret set ${uri} KEY=VALUE".`,
  );
}

async function importFile(
  first: string | undefined,
  second: string | undefined,
  flags: SaveFlags,
): Promise<void> {
  const [scope, path] = await uriAndWord([first, second], 'file, or - for stdin');
  const { readSecretsFile } = await import('../files/secrets-file.ts');
  await save(await saving(scope, { set: Object.fromEntries(readSecretsFile(await readInput(path))) }, flags));
}

async function saving(scope: string, edit: SecretsEdit, flags: SaveFlags): Promise<Save> {
  const client = await connect();
  return { client, scope, flags, send: (options) => client.saveSecrets(scope, edit, options) };
}
