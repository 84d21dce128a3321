import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Bench } from './bench.ts';
import { targetsOf } from './contenders/contender.ts';
import { BIN, startOutfall } from './contenders/outfall.ts';
import { usageOf } from './process-usage.ts';
import { figure, printTable, repeat, spread, timedMs } from './report.ts';

const SETTLE_MS = 15_000;
const WINDOW_MS = 5000;
const COMMANDS = [
  'status',
  'db status pxt://org0:db0',
  'secret list pxt://org0:db0',
  'history pxt://org0:db0',
];

/** What a server with 100 databases costs while nobody uses it, and how long a command takes against it. */
export async function idle(bench: Bench): Promise<void> {
  const outfall = await startOutfall({ databaseUrl: await bench.database(), brokers: await bench.brokers() });
  await outfall.create(targetsOf(10, 100));
  await outfall.quiet?.();
  await sleep(SETTLE_MS);

  const { pid } = outfall.process;
  const shares = await repeat(bench.rounds, async () => {
    const { cpuMs } = usageOf(pid);
    await sleep(WINDOW_MS);
    return (100 * (usageOf(pid).cpuMs - cpuMs)) / WINDOW_MS;
  });
  const rows = [
    ['Idle, every service in one process, % of a core', spread(shares)],
    ['Its memory, MB', figure(usageOf(pid).residentMb)],
  ];

  const env = { OUTFALL_URL: outfall.url, OUTFALL_TOKEN: outfall.env.OUTFALL_OPERATOR_TOKEN };
  for (const command of COMMANDS) {
    const run = (): Promise<unknown> =>
      promisify(execFile)(process.execPath, [BIN, ...command.split(' ')], { env });
    rows.push([`\`outfall ${command}\`, ms`, spread(await repeat(bench.rounds, () => timedMs(run)))]);
  }
  await outfall.stop();
  printTable('At rest', ['Work', 'Cost'], rows);
}
