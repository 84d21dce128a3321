import { join } from 'node:path';
import type { Installation } from './installation.ts';
import { manifestPath } from './manifest.ts';
import { COLLECTOR_VERSION } from './release.ts';
import { runProgram } from './run-program.ts';

const BUILDER = `go.opentelemetry.io/collector/cmd/builder@v${COLLECTOR_VERSION}`;

/** Builds the manifest's collector with the project's own builder, and returns the binary's path. */
export async function buildCollector(installation: Installation): Promise<string> {
  installation.progress(`Building the collector ${COLLECTOR_VERSION} with Go. This takes a few minutes.`);
  await runProgram('go', ['run', BUILDER, '--config', manifestPath()], installation);
  return join(installation.folder, 'build', 'otelcol-outfall');
}
