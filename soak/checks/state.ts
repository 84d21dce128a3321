import { isDeepStrictEqual } from 'node:util';
import { isEffect } from '@outfall/domain';
import type { Sighting } from '../system/pod-watch.ts';
import type { Evidence } from './evidence.ts';
import { type Release, releasesAskedFor } from './model.ts';

export function shows({ launch }: Sighting, { runs }: Release): boolean {
  return isDeepStrictEqual(launch && { values: launch.values, request: launch.request }, runs);
}

/** Projections equal a rebuild, and each time that Outfall had settled, every workload ran the right revision. */
export function* checkState(evidence: Evidence): Generator<string> {
  const { rebuild, sightings, log, secretFiles } = evidence;
  if (rebuild.state !== 'completed') yield `the rebuild failed: ${rebuild.error}`;
  for (const [table, rows] of Object.entries(rebuild.differences ?? {})) {
    if (rows > 0) yield `${table} differs from its rebuild in ${rows} rows`;
  }

  const releasesOf = releasesAskedFor(evidence);
  for (const sighting of sightings) {
    const { uri, launch, settledAt } = sighting;
    if (settledAt === undefined) continue;
    const due = releasesOf(uri).findLast(({ position }) => position < settledAt + 1) as Release;
    if (shows(sighting, due)) continue;
    yield `${uri} ran ${JSON.stringify(launch)} when all was settled at ${settledAt}, and not ${JSON.stringify(due)}`;
  }

  for (const { type, subject, data } of log.filter(isEffect)) {
    if (type !== 'outfall.removal.completed.v1') continue;
    const left = secretFiles.find((path) => path.includes(data.workload.id));
    if (left) yield `${subject} was deleted, and its secrets are still in ${left}`;
  }
}
