// These load the server's code, so each imports it only when it runs.
import type { CliCommand } from '../cli-command.ts';
import { oneOf } from '../input/option-values.ts';
import { SERVICE_NAMES, type ServiceName } from '../serve/service-names.ts';
import { type OutputFlags, print, tell } from '../terminal/output.ts';

interface ServeFlags {
  readonly only?: readonly ServiceName[];
  readonly installCollector?: boolean;
}

export function addServerCommands(program: CliCommand): void {
  program
    .leaf(
      'serve',
      'Run the services, migrating first. The log is always JSON',
      'serve',
      'serve --only api,relay',
    )
    .option('--only <services>', `some of ${SERVICE_NAMES.join(', ')}`, readServices)
    .option('--install-collector', 'install the collector in the background if there is none')
    .action(async ({ only = SERVICE_NAMES, installCollector = false }: ServeFlags) => {
      const { serve } = await import('../serve/serve.ts');
      await serve({ only, installCollector });
    });

  program
    .leaf('migrate', "Bring the database's tables up to date", 'migrate')
    .action(async (flags: OutputFlags) => {
      const { migrateDatabase } = await import('../serve/serve.ts');
      await migrateDatabase();
      print(flags, { migrated: true }, () => ['The database is up to date.']);
    });

  program
    .group('collector', "Manage this machine's OpenTelemetry Collector")
    .leaf(
      'install',
      'Build the collector if Go is here, else download it. Prints its path',
      'collector install',
    )
    .action(install);
}

function readServices(text: string, earlier: readonly ServiceName[] = []): ServiceName[] {
  return [...new Set([...earlier, ...text.split(',').map(oneOf(SERVICE_NAMES))])];
}

async function install(flags: OutputFlags): Promise<void> {
  const { COLLECTOR_VERSION, installCollector } = await import('@outfall/collector-binary');
  // Stopping by signal lets the installation remove its half-finished folder.
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupted.abort());
  const path = await installCollector({
    progress: (line) => tell(...line.split('\n')),
    signal: interrupted.signal,
  });
  print(flags, { path, version: COLLECTOR_VERSION }, () => [path]);
}
