import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Installation } from './installation.ts';
import { COLLECTOR_VERSION } from './release.ts';
import { runProgram } from './run-program.ts';

export const OFFICIAL_RELEASES =
  'https://github.com/open-telemetry/opentelemetry-collector-releases/releases/download';

const PROGRAM = 'otelcol-contrib';
const GO_ARCHITECTURES: Partial<Record<string, string>> = { x64: 'amd64', ppc64: 'ppc64le', arm: 'armv7' };

/** Fetches the contrib distribution, checks it against its published SHA-256, and returns the binary's path. */
export async function downloadCollector(releases: string, installation: Installation): Promise<string> {
  const { folder, progress, signal } = installation;
  const architecture = GO_ARCHITECTURES[process.arch] ?? process.arch;
  const name = `${PROGRAM}_${COLLECTOR_VERSION}_${process.platform}_${architecture}.tar.gz`;
  const url = `${releases}/v${COLLECTOR_VERSION}/${name}`;

  progress(`Downloading ${url}`);
  const [published] = (await download(`${url}.sha256`, signal)).toString().split(/\s/);
  const archive = await download(url, signal);
  if (createHash('sha256').update(archive).digest('hex') !== published) {
    throw new Error(`${name} does not match its published checksum, so it was not installed. Try again.`);
  }

  await writeFile(join(folder, name), archive);
  await runProgram('tar', ['-xzf', name, PROGRAM], installation);
  return join(folder, PROGRAM);
}

async function download(url: string, signal: AbortSignal | undefined): Promise<Buffer> {
  try {
    const response = await fetch(url, { signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    signal?.throwIfAborted();
    const { cause = error } = error as Error;
    throw new Error(
      `Could not download ${url} (${(cause as Error).message}). ` +
        `Install Go and try again, or set OUTFALL_COLLECTOR to ${PROGRAM} ${COLLECTOR_VERSION}.`,
    );
  }
}
