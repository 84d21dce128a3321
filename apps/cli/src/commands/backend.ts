import { collect } from '@outfall/client';
import { PROVIDERS } from '@outfall/domain';
import { listOf } from '@outfall/wording';
import type { CliCommand } from '../cli-command.ts';
import { Failure } from '../failure.ts';
import { type ApprovalFlags, ifOnTerminal, withYes } from '../flows/approval.ts';
import { type SaveFlags, save, withSaveFlags } from '../flows/save.ts';
import { withFormFlags } from '../input/backend-form.ts';
import { uriAndOptionalWord, uriAndWord, uriOrDefault } from '../input/default-uri.ts';
import { repeated } from '../input/option-values.ts';
import { type AsOfFlags, atOption } from '../input/points.ts';
import { SCOPE } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { hint, type OutputFlags, print, warn } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';
import { backendLines, PROVIDER_COLUMNS } from '../views/backends.ts';
import { deliveryLines, onlyBackend } from '../views/deliveries.ts';
import { releaseCommand } from '../views/workloads.ts';
import { addBackend } from './backend-add.ts';
import { testBackends } from './backend-test.ts';

export function addBackendCommands(program: CliCommand): void {
  const backend = program.group('backend', 'Choose where telemetry goes, and see whether it arrives');

  backend
    .leaf('list [uri]', 'List the backends, after inheritance', 'backend list pxt://acme:orders')
    .addOption(atOption())
    .action(list);
  withFormFlags(
    withSaveFlags(
      backend.leaf(
        'add [uri] [name]',
        'Add a backend, in place of any of that name. On a terminal, it asks for what is missing',
        'backend add pxt://acme',
        'backend add pxt://acme:orders datadog --region eu --credential-file key.txt',
        'backend add pxt://acme TEMPO --provider otlp --endpoint https://tempo.example.com',
      ),
    ).option('--print-command', 'print the equivalent "secret set", with placeholders, and save nothing'),
  ).action(addBackend);
  withYes(
    withSaveFlags(
      backend.leaf(
        'remove [uri] [name]',
        'Remove a backend, or switch an inherited one off',
        'backend remove pxt://acme TEMPO',
      ),
    ),
  ).action(remove);
  withFormFlags(
    backend
      .leaf(
        'test [uri] [name]',
        'Test the connection to one backend, saved or not, or to all active ones',
        'backend test pxt://acme:orders',
        'backend test pxt://acme --set OTEL_EXPORTER_OTLP_PROTOCOL__TEMPO=grpc',
      )
      .option('--set <KEY=VALUE>', 'test as if this key were saved; repeatable', repeated)
      .option('--from-file <KEY=PATH>', "the same, with a file's text", repeated),
  ).action(testBackends);
  backend
    .leaf(
      'status [uri] [name]',
      'Show what each workload has sent, or why it has not',
      'backend status pxt://acme:orders',
    )
    .action(status);
  backend
    .leaf('providers', 'List the providers, and what each needs', 'backend providers')
    .action((flags: OutputFlags) => {
      print(flags, PROVIDERS, () => table(PROVIDERS, PROVIDER_COLUMNS));
    });
}

async function list(given: string | undefined, flags: OutputFlags & AsOfFlags): Promise<void> {
  const uri = await uriOrDefault(given, [...SCOPE, 'service']);
  const backends = await collect((await connect()).backends(uri, flags));
  print(flags, backends, () => backendLines(backends));
}

async function remove(
  first: string | undefined,
  second: string | undefined,
  flags: SaveFlags & ApprovalFlags,
): Promise<void> {
  const [scope, name] = await uriAndWord([first, second], 'name');
  const client = await connect();
  await save({
    client,
    scope,
    flags,
    send: (options) => client.removeBackend(scope, name, options),
    question: ifOnTerminal(flags, 'Remove?'),
    remark({ stillSending }) {
      if (stillSending.length === 0) return;
      warn(`Still sending, through an endpoint of their own: ${listOf(stillSending, Infinity)}.`);
      hint(
        stillSending.includes(scope)
          ? 'Take the endpoint out of the project file, and run "outfall service update".'
          : `Run "outfall backend remove DATABASE ${name}" for each that should stop.`,
      );
    },
  });
}

async function status(
  first: string | undefined,
  second: string | undefined,
  flags: OutputFlags,
): Promise<void> {
  const [scope, name] = await uriAndOptionalWord([first, second], 'name');
  const all = await collect((await connect()).deliveries(scope));
  const workloads = name === undefined ? all : onlyBackend(all, name);
  if (workloads.length === 0) {
    if (name !== undefined) throw new Failure(`No workload of ${scope} has a backend of that name.`);
    hint(`${scope} has no databases, so nothing is sent.`);
  }
  print(flags, workloads, () => deliveryLines(workloads));

  const pending = workloads.filter(({ pending }) => pending).map(({ uri }) => uri);
  if (pending.length > 0)
    hint(`If no restart is under way, start it with: ${releaseCommand(scope, pending)}`);
}
