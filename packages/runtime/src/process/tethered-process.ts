import { spawn } from 'node:child_process';

/**
 * The shell leaves a watcher behind and becomes the program. The watcher waits on a pipe from this process,
 * which closes however this process ends. It shares the program's process group, so the id stays reserved.
 */
const TETHER = `
grace=$1; shift
(
  read -r _ <&3
  kill -TERM $$
  while [ "$grace" -gt 0 ] && kill -0 $$; do sleep 1; grace=$((grace - 1)); done
  kill -KILL 0
) >/dev/null 2>&1 &
exec "$@" 3<&-
`;

export interface TetheredProcess {
  /** How it ended, such as "status 1" or "SIGKILL". */
  readonly ended: Promise<string>;
  /** Asks it to end, and kills it after the grace. */
  stop(): Promise<void>;
  kill(): Promise<void>;
}

/** Runs a program that outlives this process by no more than the grace. */
export function runTethered(
  command: readonly string[],
  options: { env: NodeJS.ProcessEnv; outputFd: number; graceMs: number },
): TetheredProcess {
  const { env, outputFd, graceMs } = options;
  const child = spawn(
    '/bin/sh',
    ['-c', TETHER, 'outfall-tether', String(Math.ceil(graceMs / 1000)), ...command],
    {
      env,
      detached: true,
      stdio: ['ignore', outputFd, outputFd, 'pipe'],
    },
  );
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error: NodeJS.ErrnoException) => resolve(error.code ?? error.name));
    child.on('exit', (status, signal) => resolve(signal ?? `status ${status}`));
  }).finally(() => child.stdio?.[3]?.destroy());

  async function end(signal: NodeJS.Signals): Promise<void> {
    const deadline = setTimeout(() => child.kill('SIGKILL'), graceMs);
    child.kill(signal);
    await ended;
    clearTimeout(deadline);
  }

  return { ended, stop: () => end('SIGTERM'), kill: () => end('SIGKILL') };
}
