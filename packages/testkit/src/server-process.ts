import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 100_000;
const PROBE_TIMEOUT_MS = 10_000;
const KEPT_OUTPUT_CHARS = 8_000;

/** A server that a test can take away and bring back, on the same address and with the same data. */
export interface Restartable {
  start(): Promise<void>;
  stop(): Promise<void>;
  /** Ends it with no chance to save anything. */
  crash(): Promise<void>;
}

export interface ServerProgram {
  readonly command: readonly [string, ...string[]];
  readonly options?: SpawnOptions;
  readonly signals: { readonly stop: NodeJS.Signals; readonly crash: NodeJS.Signals };
  ready(): Promise<boolean>;
  /** Shorter than its test's own limit, so that a failure shows the program's output. */
  readonly startTimeoutMs?: number;
}

/** Runs a program as a server that never outlives this process. */
export function serverProcess({
  command,
  options,
  signals,
  ready,
  startTimeoutMs = START_TIMEOUT_MS,
}: ServerProgram): Restartable {
  const [program, ...args] = command;
  let running: ChildProcess | undefined;

  async function end(signal: NodeJS.Signals): Promise<void> {
    if (running?.kill(signal)) await once(running, 'exit');
  }

  return {
    async start(): Promise<void> {
      if (running) return;
      const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
      await once(child, 'spawn');
      running = child;
      const reaper = afterThisProcess('kill -s "$1" "$2"', signals.crash.slice('SIG'.length), `${child.pid}`);
      child.once('exit', () => {
        running = undefined;
        reaper.kill();
      });

      let output = '';
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (text) => {
          output = `${output}${text}`.slice(-KEPT_OUTPUT_CHARS);
        });
      }

      const deadline = Date.now() + startTimeoutMs;
      while (!(await Promise.race([ready(), sleep(PROBE_TIMEOUT_MS, false, { ref: false })]))) {
        if (!running || Date.now() > deadline) {
          await end(signals.crash);
          throw new Error(`${program} did not start:\n${output}`);
        }
        await sleep(50);
      }
    },
    stop: () => end(signals.stop),
    crash: () => end(signals.crash),
  };
}

/** A new folder that is removed once this process and its servers have ended. */
export async function scratchFolder(name: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), `outfall-${name}-`));
  afterThisProcess('sleep 2; rm -rf "$1"', folder);
  return folder;
}

/** Test runners kill their workers, so no exit hook would run. A pipe closes however its owner ends. */
export function afterThisProcess(script: string, ...args: string[]): ChildProcess {
  const shell = spawn('sh', ['-c', `read _; ${script}`, 'sh', ...args], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  shell.unref();
  (shell.stdin as Socket).unref();
  return shell;
}
