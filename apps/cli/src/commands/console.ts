import type { CliCommand } from '../cli-command.ts';
import { connect } from '../remote/connect.ts';
import { hint, type OutputFlags, print } from '../terminal/output.ts';

export function addConsoleCommand(program: CliCommand): void {
  program
    .leaf('console', 'Print a one-time link that signs a browser in to the console', 'console')
    .action(printLink);
}

async function printLink(flags: OutputFlags): Promise<void> {
  const client = await connect();
  const { path, expiresInSeconds } = await client.consoleLink();
  const url = client.url + path;
  print(flags, { url, expiresInSeconds }, () => [url]);
  hint(`Open it within ${expiresInSeconds} seconds. It works once, with all the rights of your token.`);
}
