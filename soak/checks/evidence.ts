import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Verdict } from '@outfall/audit';
import { collect, type OutfallClient } from '@outfall/client';
import type { Rebuild } from '@outfall/contract';
import type { Event } from '@outfall/domain';
import type { Sent } from '../load/write.ts';
import type { Soak } from '../soak.ts';
import type { Sighting } from '../system/pod-watch.ts';

/** All that the checks go by. It is plain data, so a failed run can leave it behind in a file. */
export interface Evidence {
  readonly record: readonly Sent[];
  readonly log: readonly Event[];
  readonly head: number;
  readonly verdict: Verdict;
  readonly rebuild: Rebuild;
  readonly sightings: readonly Sighting[];
  /** The folders that hold an application's secrets. */
  readonly secretFiles: readonly string[];
  readonly messages?: readonly string[];
  /** The positions that the webhook's receiver got, in the order of their arrival. */
  readonly received: readonly number[];
  /** The replicas that ended although nobody killed them. */
  readonly crashed: readonly string[];
}

export async function gatherEvidence({ system, client, writers, pods, receiver }: Soak): Promise<Evidence> {
  const { head } = await client.status();
  const files = await readdir(join(system.dataDir, 'pods'), { recursive: true, withFileTypes: true });
  return {
    record: [...writers.record],
    log: (await collect(client.history('pxt://'))).reverse(),
    head,
    verdict: await client.verify('pxt://'),
    rebuild: await compareWithRebuild(client),
    sightings: [...pods.sightings],
    secretFiles: files.filter(({ name }) => name === 'env.json').map(({ parentPath }) => parentPath),
    messages: await system.messages?.(),
    received: receiver.events.map(({ position }) => position),
    crashed: system.replicas.filter(({ crashes }) => crashes > 0).map(({ name }) => name),
  };
}

async function compareWithRebuild(client: OutfallClient): Promise<Rebuild> {
  let rebuild = await client.startRebuild({ check: true });
  for (; rebuild.state === 'running'; rebuild = await client.rebuild()) await sleep(50);
  return rebuild;
}
