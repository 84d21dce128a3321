import { cp, readlink, rename, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { available } from '@outfall/testkit/parts';
import pg from 'pg';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { check } from '../soak/checks/check.ts';
import { gatherEvidence } from '../soak/checks/evidence.ts';
import { clusterFaults, embeddedFaults } from '../soak/faults/catalog.ts';
import { mix } from '../soak/faults/storms.ts';
import { Random } from '../soak/random.ts';
import { Soak } from '../soak/soak.ts';
import { startCluster } from '../soak/system/cluster.ts';
import { startEmbedded } from '../soak/system/embedded.ts';
import { homeOf } from '../soak/system/pod-watch.ts';
import { BIN, eventually } from './fixtures/outfall.ts';

const SLOW = { timeout: 240_000 };
const found = (pattern) => expect.stringMatching(pattern);

describe.skipIf(!['postgres', 'kafka'].every(available))('two replicas of every service', SLOW, () => {
  let soak: Soak;
  let evidence: Awaited<ReturnType<typeof gatherEvidence>>;
  beforeAll(async () => {
    soak = await Soak.start(await startCluster(BIN));
    return () => soak.close();
  });

  test('hold every invariant through a storm of the quick faults and one of the slow', async () => {
    const kinds = clusterFaults(soak.system, soak.receiver.events);
    const random = new Random('1');
    // The quick ones lie in wait for traffic, of which the slow ones leave none.
    const quick = await soak.weather(mix(kinds.filter(({ perStorm }) => perStorm >= 20)), random);
    const slow = await soak.weather({ faults: kinds.filter(({ perStorm }) => perStorm < 20) }, random);

    evidence = await gatherEvidence(soak);
    expect(check(evidence)).toEqual([]);
    expect(new Set([...quick.struck, ...slow.struck]).size).toBeGreaterThan(kinds.length / 2);
  });

  /** Each of these breaks the running system itself, for good, so the harm adds up from one to the next. */
  describe('and the checker finds', () => {
    const ORG = 'pxt://broken';
    const write = (id, uri, fields) => soak.settle(soak.writers.send({ id, uri, keyed: false, ...fields }));
    const save = (id, uri, fields) =>
      write(id, uri, { verb: 'save', set: { A: id }, unset: [], apply: 'auto', ...fields });
    const violations = async () =>
      check(await gatherEvidence({ ...soak, system: { ...soak.system, messages: undefined } }));

    async function behindItsBack(statement) {
      const client = new pg.Client(soak.system.postgres.url);
      await client.connect();
      onTestFinished(() => client.end());
      await client.query(`alter table events disable trigger events_are_immutable; ${statement}`);
    }

    test('a write that is stored twice, a refused one that is stored, and a condition that is ignored', async () => {
      await write('created', ORG, { verb: 'create' });
      await save('twice', ORG);
      await save('refused', ORG, { ifVersion: 1 });
      await save('conditional', ORG);
      soak.writers.record.at(-1).write.ifVersion = 1;
      for (const reason of ['twice', 'refused', 'stray']) {
        await soak.settle(soak.client.saveSecrets(ORG, { set: { B: reason } }, { reason }));
      }

      expect(await violations()).toEqual([
        found(/^writes: twice .* is in the log 2 times/),
        found(/^writes: refused .* was refused \(stale_version\), and is in the log/),
        found(/^writes: conditional .* which its condition rules out/),
        found(/^writes: stray is in the log, and nobody sent it/),
      ]);
    });

    test('a pod that restarts twice, goes back, or stays behind', async () => {
      const uri = 'pxt://probe:db';
      const home = homeOf(soak.system.dataDir, uri);
      const setAside = async (name) => {
        const link = await readlink(join(home, 'current'));
        const copy = join(name, dirname(link).split('/').at(-1));
        await cp(join(home, link), join(home, copy), { recursive: true, dereference: true });
        return copy;
      };
      const switchTo = async (link) => {
        await symlink(link, join(home, 'next'));
        await rename(join(home, 'next'), join(home, 'current'));
        await eventually(() => expect(soak.pods.sightings.at(-1).launch.link).toBe(link));
      };
      const older = await setAside('older');
      await save('newer', uri);

      await switchTo(await setAside('same'));
      await switchTo(older);
      soak.pods.settledAt((await soak.client.status()).head);

      expect((await violations()).filter((line) => line.includes(uri))).toEqual([
        found(/^state: .* when all was settled .*"newer"/),
        found(/^restarts: .* restarted again for the change/),
        found(/^restarts: .* went back from the change/),
      ]);
    });

    test('a projection that differs from its rebuild', async () => {
      await behindItsBack('update rollouts set done = done + 1 where id = (select min(id) from rollouts)');

      expect(await violations()).toContain('state: rollouts differs from its rebuild in 1 rows');
    });

    test('an acknowledged write that is lost, with the gap and the break that it leaves', async () => {
      await behindItsBack("delete from events where data ->> 'reason' = 'conditional'");

      expect(await violations()).toEqual(
        expect.arrayContaining([
          found(/^writes: conditional .* was acknowledged, and is not in the log/),
          found(/^log: position \d+ follows/),
          found(/^log: version 4 of .* follows 2/),
          found(/^log: the chain breaks/),
          found(/^log: the audit fails/),
        ]),
      );
    });

    const effect = (type) => evidence.log.find((event) => event.type === `outfall.${type}.v1`);
    const logged = (event, type = event.type) => ({ log: [...evidence.log, { ...event, type }] });
    test.each([
      [/^restarts: .* for a change that it had had/, () => logged(effect('start.sent'))],
      [/^restarts: .* failed at/, () => logged(effect('start.sent'), 'outfall.start.failed.v1')],
      [
        /^restarts: .* nobody asked for/,
        () => ({ sightings: [{ uri: 'pxt://probe:db', launch: { request: 1 } }] }),
      ],
      [
        /^state: .* its secrets are still in/,
        () => ({
          ...logged(effect('start.sent'), 'outfall.removal.completed.v1'),
          secretFiles: [`workload-${effect('start.sent').data.workload.id}/env.json`],
        }),
      ],
      [/^log: the log ends at/, () => ({ head: evidence.head + 1 })],
      [
        /^service: Kafka lacks/,
        () => ({ messages: evidence.messages.filter((text) => !text.includes('"position":2,')) }),
      ],
      [/^service: the webhook did not get/, () => ({ received: [2, ...evidence.received] })],
      [/^service: .* was answered 500/, () => ({ record: [{ ...evidence.record[0], statuses: [500] }] })],
      [/^service: back-1 ended by itself/, () => ({ crashed: ['back-1'] })],
    ])('%s in evidence that says so', (pattern, alter) => {
      expect(check({ ...evidence, ...alter() })).toContainEqual(found(pattern));
    });
  });
});

test('the embedded default holds every invariant through each of its faults', SLOW, async () => {
  const embedded = await startEmbedded(BIN);
  const soak = await Soak.start(embedded);
  onTestFinished(() => soak.close());

  const { struck } = await soak.weather({ faults: embeddedFaults(embedded) }, new Random('1'));

  expect(check(await gatherEvidence(soak))).toEqual([]);
  expect(struck).toEqual(expect.arrayContaining(['kill -9', 'second process']));
});
