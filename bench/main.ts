import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { type KafkaServer, startKafka } from '@outfall/testkit/kafka';
import { createDatabase, startPostgres } from '@outfall/testkit/postgres';
import type { Bench } from './bench.ts';
import { collector } from './collector.ts';
import { collectorFaults } from './collector-faults.ts';
import { features } from './features.ts';
import { idle } from './idle.ts';
import { kubernetes } from './kubernetes.ts';
import { longLog } from './long-log.ts';
import { restarts } from './restarts.ts';
import { writes } from './writes.ts';

const BENCHMARKS: Readonly<Record<string, (bench: Bench) => Promise<void>>> = {
  writes,
  restarts,
  'long-log': longLog,
  features,
  idle,
  kubernetes,
  collector,
  'collector-faults': collectorFaults,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '5' },
    seconds: { type: 'string', default: '5' },
    events: { type: 'string', default: '1000000' },
    contenders: { type: 'string', default: '' },
  },
});
const chosen = (positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)).map((name) => {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`The benchmarks are ${Object.keys(BENCHMARKS).join(', ')}.`);
  return benchmark;
});

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
console.log(`Each figure is the median of ${values.rounds} rounds, with the lowest and the highest.`);
const postgres = await startPostgres({ fsync: true });
let kafka: Promise<KafkaServer> | undefined;
const bench: Bench = {
  rounds: Number(values.rounds),
  seconds: Number(values.seconds),
  events: Number(values.events),
  wanted: (name) => new RegExp(values.contenders, 'i').test(name),
  database: async () => (await createDatabase(postgres)).url,
  brokers: async () => {
    kafka ??= startKafka();
    return (await kafka).brokers;
  },
};

for (const benchmark of chosen) await benchmark(bench);
await Promise.all([postgres.stop(), (await kafka)?.crash()]);
