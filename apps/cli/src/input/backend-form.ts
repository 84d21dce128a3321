import {
  findProvider,
  PROVIDERS,
  type Provider,
  type ProviderField,
  type ProviderForm,
} from '@outfall/domain';
import { listOf } from '@outfall/wording';
import type { CliCommand } from '../cli-command.ts';
import { UsageError } from '../failure.ts';
import { hint } from '../terminal/output.ts';
import { ask, askHidden, choose, isInteractive } from '../terminal/prompt.ts';
import { readValue } from './read-input.ts';

/** Each provider's fields are flags too, under their ids. */
export interface FormFlags {
  readonly provider?: string;
  readonly region?: string;
  readonly endpoint?: string;
  readonly protocol?: string;
  readonly ratio?: string;
  readonly credentialFile?: string;
}

export type Form = Omit<ProviderForm, 'fields'> & { readonly fields: Record<string, string> };

const FIELD_IDS = [...new Set(PROVIDERS.flatMap(({ fields }) => fields.map(({ id }) => id)))];

export function flagOf(fieldId: string): string {
  return `--${fieldId.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

export function withFormFlags(command: CliCommand): CliCommand {
  command
    .optionsGroup("The provider's settings:")
    .option('--provider <id>', `${PROVIDERS.map(({ id }) => id).join(', ')} (default: the backend's name)`)
    .option('--region <id>', 'see "backend providers"')
    .option('--endpoint <url>', 'for a provider without regions, or a proxy')
    .option('--protocol <protocol>', 'http/protobuf, grpc or http/json')
    .option('--ratio <ratio>', 'the share of ordinary traces to keep, 0 to 1')
    .option('--credential-file <path>', 'keeps the credential out of shell history; - is stdin');
  for (const id of FIELD_IDS) {
    const users = PROVIDERS.filter(({ fields }) => fields.some((field) => field.id === id));
    command.option(`${flagOf(id)} <text>`, `for ${listOf(users.map(({ id }) => id))}`);
  }
  return command;
}

export function hasFormFlags(flags: FormFlags): boolean {
  const { provider, region, endpoint, protocol, ratio, credentialFile } = flags;
  const values = [
    provider,
    region,
    endpoint,
    protocol,
    ratio,
    credentialFile,
    ...Object.values(fieldsOf(flags)),
  ];
  return values.some((value) => value !== undefined);
}

/** From `--provider`, else from a backend that is named after one, else by asking. */
export async function pickProvider(name: string | undefined, flags: FormFlags): Promise<Provider> {
  try {
    return findProvider(flags.provider ?? name ?? '');
  } catch {
    if (flags.provider === undefined && isInteractive()) return choose('Provider', PROVIDERS);
    throw new UsageError(`Give --provider, one of ${PROVIDERS.map(({ id }) => id).join(', ')}.`);
  }
}

/** What the flags say, and nothing more. */
export function formOf(provider: Provider, flags: FormFlags): Form {
  const fields = fieldsOf(flags);
  const foreign = Object.keys(fields).find((id) => !provider.fields.some((field) => field.id === id));
  if (foreign) {
    const own = listOf(provider.fields.map(({ id }) => flagOf(id)));
    throw new UsageError(`${provider.label} takes no ${flagOf(foreign)}. It takes ${own}.`);
  }
  const { region, endpoint, protocol, ratio: samplingRatio } = flags;
  return { provider: provider.id, region, endpoint, protocol, samplingRatio, fields };
}

/** Flags that give all that is needed are never followed by a question. Otherwise a terminal gets them all. */
export async function completeForm(
  provider: Provider,
  flags: FormFlags,
): Promise<{ form: Form; asked: boolean }> {
  const form = formOf(provider, flags);
  const credential = provider.fields.find(({ secret }) => secret);
  if (credential && flags.credentialFile !== undefined) {
    if (credential.id in form.fields)
      throw new UsageError(`Give ${flagOf(credential.id)} or --credential-file, not both.`);
    form.fields[credential.id] = await readValue(credential.label, flags.credentialFile);
  }

  const missing = provider.fields.filter(({ id, optional }) => !optional && !(id in form.fields));
  const lacksEndpoint = provider.regions.length === 0 && form.endpoint === undefined;
  if (missing.length === 0 && !lacksEndpoint) return { form, asked: false };
  if (isInteractive()) return { form: await askForRest(provider, form), asked: true };

  const wanted = [...(lacksEndpoint ? ['--endpoint'] : []), ...missing.map(flagsFor)];
  throw new UsageError(`${provider.label} needs ${listOf(wanted)}.\n${provider.steps.join('\n')}`);
}

async function askForRest(provider: Provider, form: Form): Promise<Form> {
  const { regions, regionFrom, steps } = provider;
  for (const step of steps) hint(step);

  let { region, endpoint } = form;
  if (regions.length === 0) endpoint ??= await askUntilAnswered(ask, 'Endpoint');
  else if (endpoint === undefined && !regionFrom) region ??= (await choose('Region', regions, regions[0])).id;

  const fields = { ...form.fields };
  for (const { id, label, secret, optional } of provider.fields) {
    const read = secret ? askHidden : ask;
    fields[id] ??= await (optional ? read(`${label}, if any`) : askUntilAnswered(read, label));
  }
  return { ...form, region, endpoint, fields };
}

async function askUntilAnswered(read: typeof ask, question: string): Promise<string> {
  return (await read(question)).trim() || askUntilAnswered(read, question);
}

function flagsFor({ id, secret }: ProviderField): string {
  return secret ? `${flagOf(id)} (or --credential-file)` : flagOf(id);
}

function fieldsOf(flags: FormFlags): Record<string, string> {
  return Object.fromEntries(Object.entries(flags).filter(([id]) => FIELD_IDS.includes(id)));
}
