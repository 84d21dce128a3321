import type { Bench } from './bench.ts';
import { type Contender, type Target, targetsOf } from './contenders/contender.ts';
import { startNodeServer } from './contenders/node-servers.ts';
import { type OutfallSetup, startOutfall } from './contenders/outfall.ts';
import { startVault, vaultInstalled } from './contenders/vault.ts';
import { figure, median, printTable, spread } from './report.ts';
import { type LoadResult, writeLoad } from './write-load.ts';

const CLIENTS = 64;
const SPREAD_OUT = targetsOf(100, 1000);

interface Entry {
  readonly name: string;
  readonly peer?: true;
  readonly targets?: readonly Target[];
  start(targets: readonly Target[]): Promise<Contender>;
}

/** Durable writes over HTTP. The contenders take turns within each round, so that a slow minute hits them all. */
export async function writes(bench: Bench): Promise<void> {
  const running = [];
  for (const { targets = SPREAD_OUT, ...entry } of entriesOf(bench).filter(({ name }) =>
    bench.wanted(name),
  )) {
    console.error(`Starting ${entry.name}`);
    const contender = await entry.start(targets);
    await contender.quiet?.();
    await writeLoad(contender, { clients: CLIENTS, seconds: 2, targets });
    await contender.quiet?.();
    running.push({
      ...entry,
      targets,
      contender,
      many: [] as LoadResult[],
      one: [] as LoadResult[],
      lagsMs: [] as number[],
    });
  }
  for (let round = 0; round < bench.rounds; round += 1) {
    for (const { contender, targets, many, one, lagsMs } of running) {
      const load = await writeLoad(contender, { clients: CLIENTS, seconds: bench.seconds, targets });
      many.push(load);
      await contender.caughtUp?.().then(() => lagsMs.push(performance.now() - load.endedAt));
      await contender.quiet?.();
      one.push(await writeLoad(contender, { clients: 1, seconds: 1, targets }));
      await contender.quiet?.();
    }
  }
  await Promise.all(running.map(({ contender }) => contender.stop()));

  const rate = (results: readonly LoadResult[]): number[] => results.map(({ perSecond }) => perSecond);
  const bestPeer = Math.max(0, ...running.filter(({ peer }) => peer).map(({ many }) => median(rate(many))));
  printTable(
    `Durable writes to 1,000 databases, ${CLIENTS} clients`,
    ['Server', 'Writes/s', '× best peer', 'p99, ms', 'One client, median ms', 'Projector caught up, ms'],
    running.map(({ name, many, one, lagsMs }) => [
      name,
      spread(rate(many)),
      bestPeer > 0 ? figure(median(rate(many)) / bestPeer) : '',
      spread(many.map(({ p99Ms }) => p99Ms)),
      spread(one.map(({ medianMs }) => medianMs)),
      lagsMs.length > 0 ? spread(lagsMs) : '',
    ]),
  );
}

function entriesOf({ database, brokers }: Bench): Entry[] {
  const outfall =
    (setup: () => Promise<OutfallSetup>) =>
    async (targets: readonly Target[]): Promise<Contender> => {
      const started = await startOutfall(await setup());
      await started.create(targets);
      return started;
    };
  const apiAlone = outfall(async () => ({ databaseUrl: await database(), only: ['api'] }));
  const vaults: Entry[] = [
    { name: 'Vault on Raft', peer: true, start: () => startVault() },
    { name: 'Vault on Postgres', peer: true, start: async () => startVault(await database()) },
  ];
  if (!vaultInstalled()) console.error('Vault is left out. bench/install-vault installs it.');
  return [
    { name: 'Outfall, api alone, 100 organizations', start: apiAlone },
    { name: 'Outfall, api alone, 1 organization', targets: targetsOf(1, 1000), start: apiAlone },
    {
      name: 'Outfall with Kafka and every worker',
      start: outfall(async () => ({ databaseUrl: await database(), brokers: await brokers() })),
    },
    { name: 'Emmett', peer: true, start: async () => startNodeServer('emmett', await database()) },
    ...(vaultInstalled() ? vaults : []),
    { name: 'Floor', start: async () => startNodeServer('floor', await database()) },
  ];
}
