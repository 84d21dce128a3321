import { collect } from '@outfall/client';
import { parseDuration, ROLES, type Role } from '@outfall/domain';
import { InvalidArgumentError } from 'commander';
import type { CliCommand } from '../cli-command.ts';
import { printAccepted, type WriteFlags, withReason } from '../flows/change.ts';
import { uriOrDefault } from '../input/default-uri.ts';
import { oneOf } from '../input/option-values.ts';
import { readUri, SCOPE_OR_FLEET } from '../input/uris.ts';
import { connect } from '../remote/connect.ts';
import { type OutputFlags, print, tell } from '../terminal/output.ts';
import { printTable } from '../terminal/table.ts';

interface CreateFlags extends WriteFlags {
  readonly name: string;
  readonly role: Role;
  readonly owner?: string;
  readonly expires?: string;
}

export function addTokenCommands(program: CliCommand): void {
  const token = program.group('token', 'Create, list and revoke tokens');

  withReason(
    token.leaf(
      'create [uri]',
      'Create a token for a scope, or with pxt:// for the fleet. It is printed this once',
      'token create pxt://acme --name ci --role admin --expires 90d',
    ),
  )
    .requiredOption('--name <name>', 'what it is for; the history shows it')
    .requiredOption('--role <role>', ROLES.join(', '), oneOf(ROLES))
    .option('--owner <owner>', "who answers for it (default: this token's owner)")
    .option('--expires <when>', 'a duration such as 90d, or an RFC 3339 time', readExpiry)
    .action(create);
  token
    .leaf('list [uri]', 'List the tokens in a scope, or all that this one covers', 'token list pxt://acme')
    .action(list);
  withReason(
    token.leaf('revoke <id>', 'Revoke a token, by its id from "token list"', 'token revoke ID'),
  ).action(revoke);
}

async function create(given: string | undefined, flags: CreateFlags): Promise<void> {
  const scope = await uriOrDefault(given, SCOPE_OR_FLEET);
  const { name, role, owner, expires: expiresAt, reason } = flags;
  const created = await (await connect()).createToken({ name, role, scope, owner, expiresAt, reason });
  print(flags, created, () => [created.token]);
  tell(`Created the ${role} token ${created.id} for ${scope}. Keep it now: it is not shown again.`);
}

async function list(given: string | undefined, flags: OutputFlags): Promise<void> {
  const scope = given === undefined ? undefined : readUri(given, SCOPE_OR_FLEET);
  printTable(
    flags,
    await collect((await connect()).tokens(scope)),
    {
      ID: ({ id }) => id,
      NAME: ({ name }) => name,
      ROLE: ({ role }) => role,
      SCOPE: ({ scope }) => scope,
      OWNER: ({ owner }) => owner,
      EXPIRES: ({ expiresAt }) => expiresAt ?? 'never',
    },
    'No tokens yet. Create one with "outfall token create".',
  );
}

async function revoke(id: string, flags: WriteFlags): Promise<void> {
  const accepted = await (await connect()).revokeToken(id, { reason: flags.reason });
  printAccepted(flags, accepted, 'Revoked the token');
}

/** The server judges a time. One without a zone is refused there, since it could mean two moments. */
function readExpiry(text: string): string {
  const ms = parseDuration(text);
  if (ms !== undefined) return new Date(Date.now() + ms).toISOString();
  if (/^\d{4}-\d\d-\d\dT/.test(text)) return text;
  throw new InvalidArgumentError('Give a duration such as 90d, or a time such as 2030-01-31T00:00:00Z.');
}
