import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { afterThisProcess } from './server-process.ts';

export interface OutfallProcess {
  readonly url: string;
  readonly pid: number;
  /** Everything that it has written, to either stream. */
  output(): string;
  /** Answers with its exit status. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

/** Runs `outfall serve` from `bin` until it says that it is ready. It never outlives this process. */
export async function spawnOutfall(
  bin: string,
  env: Readonly<Record<string, string | undefined>>,
  only?: readonly string[],
): Promise<OutfallProcess> {
  const { PATH, HOME, XDG_CACHE_HOME } = process.env;
  const child = spawn(process.execPath, [bin, 'serve', ...(only ? ['--only', only.join()] : [])], {
    env: { PATH, HOME, XDG_CACHE_HOME, OUTFALL_PORT: '0', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const reaper = afterThisProcess('kill -s KILL "$1"', `${child.pid}`);
  const closed = once(child, 'close').finally(() => reaper.kill());

  let output = '';
  const url = await new Promise<string>((resolve, reject) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        output += `${line}\n`;
        if (line.includes('"Outfall is ready"')) resolve(JSON.parse(line).url);
      });
    }
    closed.then(([status]) => reject(new Error(`Outfall ended with status ${status}:\n${output}`)), reject);
  });

  return {
    url,
    pid: child.pid as number,
    output: () => output,
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      return (await closed)[0];
    },
  };
}
