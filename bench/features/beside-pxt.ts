import type { TokenCreated } from '@outfall/contract';
import { pxtClient } from '@outfall/testkit/pxt-client';
import { targetsOf } from '../contenders/contender.ts';
import { startOutfall } from '../contenders/outfall.ts';
import { printTable, repeat, spread, timedMs } from '../report.ts';
import { runCli } from './stage.ts';

const RUNS = 9;
const COMMANDS = [
  'db status pxt://org0:db0',
  'secret list pxt://org0:db0',
  'secret set pxt://org0:db0 A=VALUE',
];

/** The same commands against the same server, in turns. `pxt` has its daemon running already. */
export async function besidePxt(databaseUrl: string): Promise<void> {
  const outfall = await startOutfall({ databaseUrl });
  await outfall.create(targetsOf(1, 10));
  const { token } = await outfall.call<TokenCreated>('POST', '/v1/tokens', {
    name: 'pxt',
    role: 'admin',
    scope: 'pxt://org0',
  });
  const pxt = await pxtClient(outfall.url, token);
  async function runPxt(command: string): Promise<void> {
    const { status, stderr } = await pxt.run(...command.split(' '));
    if (status !== 0) throw new Error(`pxt ${command}: ${stderr}`);
  }

  try {
    await runPxt('health');
    const rows = [];
    for (const command of COMMANDS) {
      const runs = await repeat(RUNS, async (run) => ({
        ours: await timedMs(() => runCli(outfall, command.replace('VALUE', `ours${run}`))),
        theirs: await timedMs(() => runPxt(command.replace('VALUE', `theirs${run}`))),
      }));
      rows.push([
        `\`${command}\``,
        spread(runs.map(({ ours }) => ours)),
        spread(runs.map(({ theirs }) => theirs)),
      ]);
    }
    printTable('A command, ms', ['Command', 'outfall', 'pxt'], rows);
  } finally {
    await Promise.all([pxt.stop(), outfall.stop()]);
  }
}
