import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findCollector } from '@outfall/collector-binary';
import { available } from '@outfall/testkit/parts';
import { scratchFolder } from '@outfall/testkit/server-process';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, pathOf, typesOf, useOutfall } from './fixtures/outfall.ts';

describe.skipIf(!available('collector'))('a rollout of real collectors', { timeout: 120_000 }, () => {
  const env = { OUTFALL_RUNTIME: 'process' };
  const gates = {};

  /** The real collector, which fails if the secret MODE is `broken`, and waits while MODE names a closed gate. */
  beforeAll(async () => {
    gates.folder = await scratchFolder('gates');
    env.OUTFALL_COLLECTOR = join(gates.folder, 'collector');
    const script = `#!/bin/sh
      [ "$1" = validate ] && exit 0
      mode=$(sed -n 's/.*"MODE": *"\\([a-z]*\\)".*/\\1/p' "$(dirname "\${1#--config=file:}")/env.json")
      [ "$mode" = broken ] && exit 1
      while [ -n "$mode" ] && [ -d "${gates.folder}/$mode" ]; do sleep 0.05; done
      exec "${await findCollector()}" "$@"`;
    await writeFile(env.OUTFALL_COLLECTOR, script, { mode: 0o700 });
  });
  const outfall = useOutfall({ env });

  const close = (gate) => mkdir(join(gates.folder, gate));
  const open = (gate) => rm(join(gates.folder, gate), { recursive: true });
  const rollout = (id) => outfall.call('GET', `/v1/rollouts/${id}`);
  const reaches = (id, expected) => eventually(async () => expect(await rollout(id)).toMatchObject(expected));

  async function fleetOf(...names) {
    const org = await outfall.organization(...names);
    onTestFinished(() => outfall.call('DELETE', pathOf(org)));
    const uris = names.map((name) => `${org}:${name}`);
    const modes = () => Promise.all(uris.map(async (uri) => (await outfall.podFiles(uri)).env.MODE));
    return { org, uris, modes };
  }

  test('halts when its canary fails, which goes back, and a later fix reaches all', async () => {
    const { org, uris, modes } = await fleetOf('a', 'b', 'c');
    const good = (await outfall.workload(uris[0])).revision;

    const { position } = await outfall.save(org, { MODE: 'broken' });

    expect((await outfall.settled()).failures).toMatchObject([
      { subject: uris[0], position, error: expect.stringContaining('could not start') },
      { subject: org, position, error: expect.stringContaining('halted') },
    ]);
    expect(await rollout(position)).toMatchObject({ state: 'halted', failed: 1, queued: 2, done: 0 });
    expect(typesOf(await outfall.history(uris[0])).slice(-5)).toEqual([
      'restart.sent',
      'restart.failed',
      'rollout.halted',
      'rollback.sent',
      'rollback.completed',
    ]);
    expect(await outfall.workload(uris[0])).toMatchObject({
      pending: true,
      pods: [{ revision: good, ready: true }],
    });
    expect([await modes(), await outfall.restarts(...uris)]).toEqual([Array(3).fill(undefined), [1, 0, 0]]);

    await outfall.call('POST', '/v1/rollouts');
    expect(await outfall.restarts(...uris), "the fleet's rollout leaves a halted one alone").toEqual([
      1, 0, 0,
    ]);

    const fix = await outfall.save(org, { MODE: 'fixed' });

    expect((await outfall.settled()).failures).toEqual([]);
    expect([await modes(), await outfall.restarts(...uris)]).toEqual([Array(3).fill('fixed'), [2, 1, 1]]);
    expect(await rollout(fix.position)).toMatchObject({ state: 'completed', done: 3 });
    expect(await rollout(position)).toMatchObject({ state: 'failed', failed: 1, superseded: 2 });
  });

  test('tries the next canary when a halt is lifted, and restarts nobody when the change is taken back', async () => {
    const { org, uris } = await fleetOf('a', 'b', 'c');
    const { position } = await outfall.save(org, { MODE: 'broken' });
    await outfall.settled();

    await outfall.call('POST', `/v1/rollouts/${position}/resume`);
    expect(await outfall.restarts(...uris)).toEqual([1, 1, 0]);
    expect(await rollout(position)).toMatchObject({ state: 'halted', failed: 2, queued: 1 });

    await outfall.save(org, { MODE: null });
    expect(await outfall.restarts(...uris)).toEqual([1, 1, 0]);
    expect((await outfall.settled()).failures).toEqual([]);
    for (const uri of uris) expect(await outfall.workload(uri)).toMatchObject({ pending: false });
  });

  test("admits nobody while it is paused, and holds up no other tenant's restart", async () => {
    const [{ org, uris, modes }, other] = [await fleetOf('a', 'b', 'c'), await fleetOf('a')];
    await close('slow');
    const { position } = await outfall.save(org, { MODE: 'slow' });
    await reaches(position, { restarting: 1, queued: 2 });

    await outfall.call('POST', `/v1/rollouts/${position}/pause`);
    await open('slow');
    await reaches(position, { done: 1 });
    await outfall.post(other.uris[0], '/restart');
    await outfall.settled(other.org);

    expect(await rollout(position)).toMatchObject({ state: 'paused', done: 1, queued: 2, restarting: 0 });
    expect((await outfall.get(org, '/status')).waiting).toMatchObject([
      { note: `Rollout ${position} is paused.` },
    ]);

    await outfall.call('POST', `/v1/rollouts/${position}/resume`);
    expect([await outfall.restarts(...uris), await modes()]).toEqual([[1, 1, 1], Array(3).fill('slow')]);
    expect((await outfall.request('POST', `/v1/rollouts/${position}/pause`)).body.code).toBe('conflict');
  });
});

describe.skipIf(!available('postgres'))('with two of every worker, and the default quiet period', () => {
  const CAPS = { OUTFALL_MAX_RESTARTS: '5', OUTFALL_MAX_RESTARTS_PER_ORG: '3' };
  const outfall = useOutfall({
    stack: 'postgres',
    env: { ...CAPS, OUTFALL_DEBOUNCE_MS: undefined },
    groups: [undefined, ['projector', 'config-worker', 'restart-worker']],
  });

  /** The most restarts that the log ever shows as sent and not yet completed. */
  function mostAtOnce(events) {
    let [now, most] = [0, 0];
    for (const type of typesOf(events)) {
      now += { 'restart.sent': 1, 'restart.completed': -1 }[type] ?? 0;
      most = Math.max(most, now);
    }
    return most;
  }

  test('a burst of saves makes one config and one restart', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const positions = [];

    for (let n = 1; n <= 30; n++) positions.push((await outfall.save(db, { A: `${n}` })).position);

    expect((await outfall.pod(db)).env.A).toBe('30');
    const effects = (await outfall.history(db)).filter(({ position }) => position > positions[0]).slice(29);
    expect(typesOf(effects)).toEqual([
      'backends.resolved',
      'config.published',
      'restart.sent',
      'restart.completed',
    ]);
    expect(effects.at(-1).data.causes).toEqual(positions);
  });

  test('rollouts begin with a canary, and keep under both caps', async () => {
    const names = Array.from({ length: 12 }, (_, index) => `db${index}`);
    const orgs = await Promise.all([1, 2, 3].map(() => outfall.organization(...names)));

    const [{ position }] = await Promise.all(orgs.map((org) => outfall.save(org, { A: '1' })));

    const uris = orgs.flatMap((org) => names.map((name) => `${org}:${name}`));
    expect(await outfall.restarts(...uris)).toEqual(uris.map(() => 1));
    const log = (await outfall.history('pxt://')).filter((event) => event.position > position);
    expect(mostAtOnce(log)).toBeGreaterThan(1);
    expect(mostAtOnce(log)).toBeLessThanOrEqual(5);
    for (const org of orgs) {
      const own = log.filter(
        ({ subject, type }) => subject.startsWith(`${org}:`) && type.includes('restart'),
      );
      expect(typesOf(own.slice(0, 2))).toEqual(['restart.sent', 'restart.completed']);
      expect(mostAtOnce(own)).toBeLessThanOrEqual(3);
    }
  });

  test("the fleet's rollout after an upgrade spares the held and the stopped", async () => {
    const org = await outfall.organization('plain', 'held', 'stopped');
    const uris = ['plain', 'held', 'stopped'].map((name) => `${org}:${name}`);
    await outfall.save(uris[1], { HALF: 'an edit' }, { apply: 'manual' });
    await outfall.post(uris[2], '/stop');
    await outfall.stop();
    await outfall.resume({ OUTFALL_APPLICATION_SCOPE: 'upgraded' });
    const before = await outfall.settled();

    const { position } = await outfall.post('pxt://', '/rollouts');

    expect(await outfall.restarts(...uris)).toEqual([1, 0, 0]);
    expect((await outfall.pod(uris[0])).collector).toContain('upgraded');
    expect(await outfall.workload(uris[1])).toMatchObject({ pending: true, held: true });
    const restarts = (await outfall.history('pxt://')).filter(
      (event) => event.position > before.head && event.type.startsWith('outfall.restart.'),
    );
    expect(typesOf(restarts.slice(0, 2))).toEqual(['restart.sent', 'restart.completed']);
    expect(await outfall.call('GET', `/v1/rollouts/${position}`)).toMatchObject({
      state: 'completed',
      done: restarts.length / 2,
    });
  });
});
