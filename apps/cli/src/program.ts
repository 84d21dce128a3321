import { CliCommand } from './cli-command.ts';
import { addAuditCommands } from './commands/audit.ts';
import { addBackendCommands } from './commands/backend.ts';
import { addConsoleCommand } from './commands/console.ts';
import { addDbCommands } from './commands/db.ts';
import { addExplainCommands } from './commands/explain.ts';
import { addGoingBackCommands } from './commands/going-back.ts';
import { addHistoryCommand } from './commands/history.ts';
import { addKeyCommands } from './commands/key.ts';
import { addLoginCommands } from './commands/login.ts';
import { addOrgCommands } from './commands/org.ts';
import { addRecoverCommand } from './commands/recover.ts';
import { addReplayCommands } from './commands/replay.ts';
import { addRolloutCommands } from './commands/rollout.ts';
import { addSecretCommands } from './commands/secret.ts';
import { addServerCommands } from './commands/server.ts';
import { addServiceCommands } from './commands/service.ts';
import { addStatusCommands } from './commands/status.ts';
import { addTokenCommands } from './commands/token.ts';
import { addWebhookCommands } from './commands/webhook.ts';

/** In the order of the help. Every command loads them all, so whatever is slow to load is imported on use. */
const GROUPS = [
  addOrgCommands,
  addDbCommands,
  addServiceCommands,
  addSecretCommands,
  addBackendCommands,
  addHistoryCommand,
  addExplainCommands,
  addGoingBackCommands,
  addAuditCommands,
  addReplayCommands,
  addRolloutCommands,
  addWebhookCommands,
  addTokenCommands,
  addKeyCommands,
  addStatusCommands,
  addLoginCommands,
  addConsoleCommand,
  addServerCommands,
  addRecoverCommand,
];

const EXAMPLE = `
Example:
  outfall db create pxt://acme:orders
  outfall backend add pxt://acme:orders
  outfall backend status pxt://acme:orders

The server comes from OUTFALL_URL and OUTFALL_TOKEN, else "outfall login", else
the local data folder. A database's URI can come from OUTFALL_DB_URI or the
project file.`;

export function createProgram(version: string): CliCommand {
  const program = new CliCommand('outfall')
    .description("Send hosted databases' logs, metrics and traces to their owners' tools.")
    .version(version)
    .enablePositionalOptions()
    .addHelpText('after', EXAMPLE)
    .exitOverride();
  for (const addGroup of GROUPS) addGroup(program);
  return program;
}
