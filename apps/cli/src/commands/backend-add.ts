import type { Saved } from '@outfall/client';
import { type Provider, providerKeysWithPlaceholders, readBackendName } from '@outfall/domain';
import { secretSetCommand } from '@outfall/wording';
import { type SaveFlags, save } from '../flows/save.ts';
import { completeForm, type FormFlags, formOf, pickProvider } from '../input/backend-form.ts';
import { uriAndOptionalWord } from '../input/default-uri.ts';
import { connect } from '../remote/connect.ts';
import { hint, print, tell, warn } from '../terminal/output.ts';

type AddFlags = SaveFlags & FormFlags & { readonly printCommand?: boolean };

export async function addBackend(
  first: string | undefined,
  second: string | undefined,
  flags: AddFlags,
): Promise<void> {
  const [scope, given] = await uriAndOptionalWord([first, second], 'name');
  const provider = await pickProvider(given, flags);
  const name = readBackendName(given ?? provider.backendName);
  for (const note of provider.notes) tell(note);
  warn(`${name} will receive the pods' logs, as well as their metrics and traces.`);
  if (flags.printCommand) return printCommand(scope, name, provider, flags);

  const client = await connect();
  // Nobody should type a credential only to learn that the scope is misspelt.
  await client.status(scope);
  const { form, asked } = await completeForm(provider, flags);
  warnOfReplacing(scope, name, await client.addBackend(scope, name, form, { dryRun: true }));

  await save({
    client,
    scope,
    flags,
    send: (options) => client.addBackend(scope, name, form, options),
    question: asked ? 'Save?' : undefined,
  });
  if (!flags.dryRun) hint(`Check the connection with "outfall backend test ${scope} ${name}".`);
}

function warnOfReplacing(scope: string, name: string, { overrides = [], backends }: Saved): void {
  if (overrides.length > 0) warn(`This overrides the organization's ${name}, for ${scope} only.`);
  else if (backends?.changed.includes(name)) warn(`This replaces the ${name} that ${scope} has.`);
}

function printCommand(scope: string, name: string, provider: Provider, flags: AddFlags): void {
  const { keys } = providerKeysWithPlaceholders({ ...formOf(provider, flags), name });
  const command = secretSetCommand(scope, keys);
  print(flags, { command, keys }, () => command.split('\n'));
  hint(`Fill in each <placeholder>. Unlike "backend add", this leaves any other keys of ${name} in place.`);
}
