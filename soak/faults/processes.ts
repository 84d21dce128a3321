import type { Restartable } from '@outfall/testkit/server-process';
import type { Replica } from '../system/replica.ts';
import { type Fault, outage } from './fault.ts';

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

export function crash(name: string, server: Restartable): Fault {
  return {
    name: `${name} crashes`,
    perStorm: 1,
    strike: (random) => outage(server, random.between(0, 2000), { begin: server.crash, end: server.start }),
  };
}

function freeze(replica: Replica, durationMs: number): Promise<boolean> {
  return outage(replica, durationMs, {
    begin: () => replica.signal('SIGSTOP'),
    end: () => replica.signal('SIGCONT'),
  });
}
