import { atStage, isEffect } from '@outfall/domain';
import type { Evidence } from './evidence.ts';
import { releasesAskedFor } from './model.ts';
import { shows } from './state.ts';

/** No workload restarts twice for one change, or goes back to an older revision unasked. */
export function* checkRestarts(evidence: Evidence): Generator<string> {
  yield* checkSwitches(evidence);
  yield* checkAttempts(evidence);
}

/** Releases may be skipped, since bursts merge. But each switch of a link needs a later one than the last had. */
function* checkSwitches(evidence: Evidence): Generator<string> {
  const releasesOf = releasesAskedFor(evidence);
  const reached = new Map<string, number>();
  for (const sighting of evidence.sightings) {
    const { uri, time, launch, settledAt } = sighting;
    const at = reached.get(uri) ?? 0;
    const fitting = releasesOf(uri).flatMap((release) =>
      shows(sighting, release) ? [release.position] : [],
    );
    const next =
      settledAt === undefined
        ? fitting.find((position) => position > at)
        : (fitting.findLast((position) => position <= settledAt) ?? at);

    if (next !== undefined) reached.set(uri, Math.max(at, next));
    else yield `${uri} ${misstep(fitting, at)} at ${time}: ${JSON.stringify(launch ?? 'no link')}`;
  }
}

function misstep(fitting: readonly number[], at: number): string {
  if (fitting.includes(at)) return `restarted again for the change at ${at}`;
  if (fitting.length > 0) return `went back from the change at ${at} to that at ${fitting.at(-1)}`;
  return 'started with something that nobody asked for';
}

/** The same of the log. Every revision here is sound, so a failure or a rollback is Outfall's own doing. */
function* checkAttempts({ log }: Evidence): Generator<string> {
  const reached = new Map<string, number>();
  for (const effect of log.filter(isEffect)) {
    const { subject, position, type, data } = effect;
    if (atStage(effect, 'failed')) yield `${subject} failed at ${position}: ${effect.data.error}`;
    if (!atStage(effect, 'sent')) continue;
    if (data.asOf <= (reached.get(data.workload.id) ?? 0)) {
      yield `${subject} got ${type} at ${position}, for a change that it had had`;
    }
    reached.set(data.workload.id, data.asOf);
  }
}
