import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { check } from './checks/check.ts';
import { type Evidence, gatherEvidence } from './checks/evidence.ts';
import { clusterFaults, embeddedFaults } from './faults/catalog.ts';
import { storms } from './faults/storms.ts';
import { readOptions } from './options.ts';
import { Random } from './random.ts';
import { Soak, type Weathered } from './soak.ts';
import { describeStorm, summarize } from './summary.ts';
import { startCluster } from './system/cluster.ts';
import { startEmbedded } from './system/embedded.ts';

const BIN = fileURLToPath(new URL('../dist/outfall.js', import.meta.url));
const SHOWN_VIOLATIONS = 30;

const { seed, faults, minutes, only, embedded } = readOptions();
console.log(`Seed ${seed}`);
const system = await (embedded ? startEmbedded(BIN) : startCluster(BIN));
const soak = await Soak.start(system);
let evidence: Evidence | undefined;
try {
  const weathered = await weatherStorms();
  evidence = await gatherEvidence(soak);
  console.log(`\n${summarize(weathered, evidence)}`);
  const violations = check(evidence);
  if (violations.length > 0) {
    throw new Error(`${violations.length} violations:\n${violations.slice(0, SHOWN_VIOLATIONS).join('\n')}`);
  }
  if (weathered.every(({ struck }) => struck.length === 0))
    throw new Error('No fault struck, so nothing was shown.');
  console.log('Every check holds.');
} catch (error) {
  console.error(`\n${(error as Error).message}\nThe logs and the evidence are in ${await keepEvidence()}`);
  process.exitCode = 1;
} finally {
  await soak.close();
}

async function weatherStorms(): Promise<Weathered[]> {
  if ('ownDisk' in system && !system.ownDisk)
    console.log('No tmpfs could be mounted, so the disk is never filled.');
  const all = 'kafka' in system ? clusterFaults(system, soak.receiver.events) : embeddedFaults(system);
  const kinds = all.filter(({ name }) => new RegExp(only, 'i').test(name));
  if (kinds.length === 0)
    throw new Error(`--only matches none of: ${all.map(({ name }) => name).join('; ')}`);

  const random = new Random(seed);
  const endAt = performance.now() + minutes * 60_000;
  const weathered: Weathered[] = [];
  for (const storm of storms(kinds, random.fork())) {
    const result = await soak.weather(storm, random.fork());
    weathered.push(result);
    console.log(`${new Date().toISOString()} ${describeStorm(result)}`);
    if (weathered.flatMap(({ struck }) => struck).length >= faults || performance.now() >= endAt) break;
  }
  return weathered;
}

async function keepEvidence(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), `outfall-soak-failure-`));
  for (const replica of system.replicas)
    await writeFile(join(folder, `${replica.name}.log`), replica.output());
  if (evidence) await writeFile(join(folder, 'evidence.json'), JSON.stringify(evidence));
  return folder;
}
