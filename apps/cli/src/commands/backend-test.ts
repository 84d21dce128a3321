import { type BackendTest, collect, type OutfallClient, type TestBackend } from '@outfall/client';
import { BUILTIN_BACKEND, backendOfKey, canonicalKey } from '@outfall/domain';
import { listOf } from '@outfall/wording';
import { Failure, UsageError } from '../failure.ts';
import { readAssignments } from '../input/assignments.ts';
import { completeForm, type FormFlags, hasFormFlags, pickProvider } from '../input/backend-form.ts';
import { uriAndOptionalWord } from '../input/default-uri.ts';
import { connect } from '../remote/connect.ts';
import { type OutputFlags, print } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';
import { TEST_COLUMNS } from '../views/backends.ts';

type TestFlags = OutputFlags & FormFlags & { readonly set?: string[]; readonly fromFile?: string[] };

export async function testBackends(
  first: string | undefined,
  second: string | undefined,
  flags: TestFlags,
): Promise<void> {
  const [scope, given] = await uriAndOptionalWord([first, second], 'name');
  const client = await connect();
  const { name = given, unsaved } = await unsavedSettings(given, flags);
  const names = name === undefined ? await activeBackends(client, scope) : [name];

  const tests: BackendTest[] = await Promise.all(names.map((one) => client.testBackend(scope, one, unsaved)));
  const rows = tests.flatMap(({ backend, results }) => results.map((result) => ({ backend, ...result })));
  print(flags, name === undefined ? tests : tests[0], () => table(rows, TEST_COLUMNS));

  const failed = tests.filter(({ ok }) => !ok).map(({ backend }) => backend);
  if (failed.length > 0) throw new Failure(`${listOf(failed)} did not accept every signal.`);
}

async function unsavedSettings(
  name: string | undefined,
  flags: TestFlags,
): Promise<{ name?: string; unsaved?: TestBackend }> {
  if (flags.set || flags.fromFile) {
    if (hasFormFlags(flags)) throw new UsageError("Give either keys or a provider's settings, not both.");
    const set = await readAssignments(flags.set ?? [], flags.fromFile);
    const [only, ...others] = new Set(Object.keys(set).map((key) => backendOfKey(canonicalKey(key))));
    if (name === undefined && (!only || others.length > 0)) throw new UsageError('Name the backend to test.');
    return { name: name ?? only, unsaved: { set } };
  }
  if (!hasFormFlags(flags)) return {};
  const provider = await pickProvider(name, flags);
  const { form } = await completeForm(provider, flags);
  return { name: name ?? provider.backendName, unsaved: { form } };
}

async function activeBackends(client: OutfallClient, scope: string): Promise<string[]> {
  const backends = await collect(client.backends(scope));
  const names = backends
    .filter(({ name, active }) => active && name !== BUILTIN_BACKEND)
    .map(({ name }) => name);
  if (names.length > 0) return names;
  throw new Failure(`${scope} has no active backend to test. See "outfall backend list ${scope}".`);
}
