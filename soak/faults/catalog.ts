import type { Event } from '@outfall/domain';
import type { TcpProxy } from '@outfall/testkit/tcp-proxy';
import type { Cluster } from '../system/cluster.ts';
import type { Embedded } from '../system/embedded.ts';
import type { Proxied } from '../system/system.ts';
import { ACKNOWLEDGED, APPENDED, COMMITTED, cut, loseAnswer, READ_TO_ACT, stall } from './connections.ts';
import { fullDisk, secondProcess } from './data-folder.ts';
import type { Fault } from './fault.ts';
import { corrupt, duplicate, invent } from './messages.ts';
import { aimedFreeze, briefFreeze, crash, kill, longFreeze } from './processes.ts';

/** `seen` holds the events that have come out of Outfall so far. */
export function clusterFaults(cluster: Cluster, seen: readonly Event[]): Fault[] {
  const { replicas, apis, toPostgres, toKafka, bus } = cluster;
  const apisToPostgres = toPostgres.filter(({ replica }) => apis.some((api) => api.replica === replica));
  const workersToPostgres = toPostgres.filter((way) => !apisToPostgres.includes(way));
  return [
    kill(replicas),
    briefFreeze(replicas),
    longFreeze(replicas),
    aimedFreeze(workersToPostgres, READ_TO_ACT),
    // Long enough for every retry to reach its longest pause. Kafka takes that long to start.
    crash('Postgres', cluster.postgres, 8000),
    crash('Kafka', cluster.kafka, 1000),
    cut('Postgres', proxiesOf(toPostgres)),
    cut('Kafka', [toKafka]),
    stall('Postgres', proxiesOf(toPostgres)),
    stall('Kafka', [toKafka]),
    loseAnswer('a commit', proxiesOf(toPostgres), COMMITTED),
    loseAnswer('an append', proxiesOf(apisToPostgres), APPENDED),
    loseAnswer('a client', proxiesOf(apis), ACKNOWLEDGED),
    duplicate(bus, seen),
    invent(bus, seen),
    corrupt(toKafka),
  ];
}

export function embeddedFaults(embedded: Embedded): Fault[] {
  return [
    kill(embedded.replicas),
    briefFreeze(embedded.replicas),
    loseAnswer('a client', proxiesOf(embedded.apis), ACKNOWLEDGED),
    secondProcess(embedded),
    ...(embedded.ownDisk ? [fullDisk(embedded)] : []),
  ];
}

function proxiesOf(ways: readonly Proxied[]): TcpProxy[] {
  return ways.map(({ proxy }) => proxy);
}
