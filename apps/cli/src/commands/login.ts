import { OutfallClient, readServerUrl } from '@outfall/client';
import type { CliCommand } from '../cli-command.ts';
import { UsageError } from '../failure.ts';
import { readValue } from '../input/read-input.ts';
import { variable } from '../input/variable.ts';
import { forgetLogin, loginPath, storeLogin } from '../remote/stored-login.ts';
import { hint, type OutputFlags, print, warn } from '../terminal/output.ts';
import { describeCaller } from '../views/status.ts';

export function addLoginCommands(program: CliCommand): void {
  program
    .leaf(
      'login [url]',
      'Remember a server and a token. The token is asked for, or read from stdin',
      'login https://outfall.example.com',
      'login https://outfall.example.com < token.txt',
    )
    .action(login);
  program
    .leaf('logout', 'Forget the login. Its token stays valid until it is revoked', 'logout')
    .action(logout);
}

async function login(given: string | undefined, flags: OutputFlags): Promise<void> {
  const named = given ?? variable('OUTFALL_URL');
  if (named === undefined) throw new UsageError("Give the server's URL.");
  const url = readServerUrl(named);
  if (/^http:(?!\/\/(localhost|127(\.\d+){3}|\[::1\])([:/]|$))/.test(url)) {
    warn('Over http://, the token and every secret cross the network unencrypted.');
  }

  const token = (await readValue('Token')).trim();
  const caller = await new OutfallClient({ url, token }).me();
  await storeLogin({ url, token });
  print(flags, { url, ...caller }, () => [`Logged in to ${url} as ${describeCaller(caller)}.`]);
  hint(`The token is kept in ${loginPath()}.`);
  if (variable('OUTFALL_TOKEN')) warn('OUTFALL_TOKEN is set, and comes before the login.');
}

async function logout(flags: OutputFlags): Promise<void> {
  await forgetLogin();
  print(flags, { loggedIn: false }, () => ['Logged out.']);
}
