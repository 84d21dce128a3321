import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { collectorEnvironment } from './collector-environment.ts';
import { describeFault } from './collector-fault.ts';

const VALIDATE_TIMEOUT_MS = 30_000;

/** Why the collector would not run this config, if it would not. */
export async function configProblem(
  binary: string,
  path: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  try {
    await promisify(execFile)(binary, ['validate', `--config=file:${path}`], {
      env: collectorEnvironment(process.env),
      timeout: VALIDATE_TIMEOUT_MS,
      killSignal: 'SIGKILL',
      signal,
    });
    return undefined;
  } catch (error) {
    const { code, stderr } = error as { code: unknown; stderr: string };
    if (typeof code !== 'number') return 'The collector could not be run to check the new config.';
    return `The collector refused the new config.${describeFault(stderr, await readFile(path, 'utf8'))}`;
  }
}
