import { setTimeout as sleep } from 'node:timers/promises';
import type { Restartable } from '@outfall/testkit/server-process';
import type { Replica } from '../system/replica.ts';
import type { Proxied } from '../system/system.ts';
import { AMBUSH_MS, type Fault, inTurn, outage } from './fault.ts';

export function kill(replicas: readonly Replica[]): Fault {
  return {
    name: 'kill -9',
    perStorm: replicas.length,
    strike(random) {
      const replica = random.pick(replicas);
      return outage(replica, random.between(0, 500), {
        begin: () => replica.kill(),
        end: () => replica.start(),
      });
    },
  };
}

/** Long enough to be overtaken by the other replica. */
export function briefFreeze(replicas: readonly Replica[]): Fault {
  return {
    name: 'freeze, under 1 s',
    perStorm: 6 * replicas.length,
    strike: (random) => freeze(random.pick(replicas), random.between(50, 900)),
  };
}

/** Outlasts every lease, its place in the Kafka groups and its open transactions. */
export function longFreeze(replicas: readonly Replica[]): Fault {
  return { name: 'freeze, 12 s', perStorm: 1, strike: (random) => freeze(random.pick(replicas), 12_000) };
}

/**
 * Freezes a worker just as Postgres gives it `answer`, so that it wakes and acts on what is no longer true. Only one
 * is frozen at a time, since the other has to overtake it.
 */
export function aimedFreeze(workers: readonly Proxied[], answer: RegExp): Fault {
  async function ambush({ replica, proxy }: Proxied, durationMs: number): Promise<boolean> {
    const struck = await proxy.tamperOnce((bytes) => {
      if (!answer.test(bytes.toString('latin1'))) return undefined;
      replica.signal('SIGSTOP');
      return bytes;
    }, AbortSignal.timeout(AMBUSH_MS));
    if (struck) await sleep(durationMs).then(() => replica.signal('SIGCONT'));
    return struck;
  }
  return {
    name: 'freeze between reading and acting',
    perStorm: 4,
    strike(random) {
      const [worker, durationMs] = [random.pick(workers), random.between(500, 6000)];
      return inTurn(workers, () => inTurn(worker.replica, () => ambush(worker, durationMs)));
    },
  };
}

export function crash(name: string, server: Restartable, maxDownMs: number): Fault {
  return {
    name: `${name} crashes`,
    perStorm: 1,
    strike: (random) =>
      outage(server, random.between(0, maxDownMs), { begin: server.crash, end: server.start }),
  };
}

function freeze(replica: Replica, durationMs: number): Promise<boolean> {
  return outage(replica, durationMs, {
    begin: () => replica.signal('SIGSTOP'),
    end: () => replica.signal('SIGCONT'),
  });
}
