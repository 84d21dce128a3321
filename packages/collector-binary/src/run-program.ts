import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Installation } from './installation.ts';

const QUOTED_CHARACTERS = 2000;

/** Runs a program in the installation's folder, and returns only once it and its children have ended. */
export async function runProgram(
  program: string,
  args: readonly string[],
  { folder, signal }: Installation,
): Promise<void> {
  signal?.throwIfAborted();
  const child = spawn(program, args, {
    cwd: folder,
    // Go's scratch files go with the folder, and a `go.work` further up has no say in the build.
    env: { ...process.env, GOTMPDIR: folder, GOWORK: 'off' },
    stdio: ['ignore', 'ignore', 'pipe'],
    // A process group of its own: `go run` passes no signal on to the compilers below it.
    detached: true,
  });
  const killGroup = (): void => {
    if (child.pid && child.exitCode === null && child.signalCode === null)
      process.kill(-child.pid, 'SIGKILL');
  };
  let errors = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    errors = (errors + text).slice(-QUOTED_CHARACTERS);
  });

  signal?.addEventListener('abort', killGroup);
  process.on('exit', killGroup);
  try {
    const [status] = await once(child, 'close');
    signal?.throwIfAborted();
    if (status !== 0) throw new Error(`${program} failed:\n${errors.trim()}`);
  } finally {
    signal?.removeEventListener('abort', killGroup);
    process.off('exit', killGroup);
  }
}
