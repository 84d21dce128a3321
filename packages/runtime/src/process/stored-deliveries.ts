import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { replaceFile } from '@outfall/disk';
import type { Delivery, PodDeliveries } from '../deliveries/deliveries.ts';
import { isSameLaunch, type Launch, readCurrent } from '../local/current-link.ts';
import { LOCAL_POD, unknownDeliveries } from '../local/local-pod.ts';
import type { WorkloadFolder } from '../local/workload-folder.ts';

// The API may share only the data folder with the supervisor, not its loopback, so readings pass through a file.

const STALE_AFTER_MS = 30_000;

interface Reading {
  readonly launch: Launch;
  readonly readAt: string;
  readonly deliveries: Delivery[];
}

export async function storeDeliveries(
  folder: WorkloadFolder,
  launch: Launch,
  deliveries: Delivery[],
): Promise<void> {
  const reading: Reading = { launch, readAt: new Date().toISOString(), deliveries };
  await replaceFile(pathOf(folder), JSON.stringify(reading), { flush: false });
}

export async function deleteDeliveries(folder: WorkloadFolder): Promise<void> {
  await rm(pathOf(folder), { force: true });
}

export async function readDeliveries(folder: WorkloadFolder): Promise<PodDeliveries[]> {
  const current = readCurrent(folder);
  if (!current) return [];
  // No file, or one that a power cut left empty, is no reading.
  const reading = await readFile(pathOf(folder), 'utf8')
    .then((text) => JSON.parse(text) as Reading)
    .catch(() => undefined);
  if (
    !reading ||
    !isSameLaunch(reading.launch, current) ||
    Date.now() - Date.parse(reading.readAt) > STALE_AFTER_MS
  ) {
    return [
      unknownDeliveries(current.revision, 'The collector is not running. `outfall db status` tells why.'),
    ];
  }
  const { readAt, deliveries } = reading;
  return [{ pod: LOCAL_POD, revision: current.revision, known: true, readAt, deliveries }];
}

function pathOf(folder: WorkloadFolder): string {
  return join(folder.path, 'deliveries.json');
}
