import type { TcpProxy } from '@outfall/testkit/tcp-proxy';
import { AMBUSH_MS, type Fault, outage } from './fault.ts';

// Postgres has committed by the time that it says it is ready and idle: `Z`, a length, then `I`.
const IDLE = 'Z\0\0\0\x05I';
/** The end of a transaction, or of a lone statement that wrote. */
export const COMMITTED = new RegExp(`(COMMIT|(INSERT 0|UPDATE|DELETE) [1-9]\\d*)\0${IDLE}$`);
/** An append outside any transaction, as the API makes them. */
export const APPENDED = new RegExp(`"hash".*${IDLE}$`, 's');
/** Workloads' statuses, or values, that a worker reads outside any transaction and then acts on. */
export const READ_TO_ACT = new RegExp(`("workload":|ciphertext).*${IDLE}$`, 's');
export const ACKNOWLEDGED = /"recorded":true/;

/** Resets every connection through one of the proxies, and refuses new ones for a while. */
export function cut(name: string, proxies: readonly TcpProxy[]): Fault {
  return {
    name: `connections to ${name} cut`,
    perStorm: 5 * proxies.length,
    strike(random) {
      const proxy = random.pick(proxies);
      return outage(proxy, random.between(0, 800), { begin: proxy.cut, end: proxy.heal });
    },
  };
}

/** Holds the bytes back and then delivers them, as a network does after a partition. */
export function stall(name: string, proxies: readonly TcpProxy[]): Fault {
  return {
    name: `connections to ${name} stall`,
    perStorm: 2 * proxies.length,
    strike(random) {
      const proxy = random.pick(proxies);
      return outage(proxy, random.between(100, 3000), { begin: proxy.freeze, end: proxy.heal });
    },
  };
}

/** Cuts a connection exactly between a commit and its answer. */
export function loseAnswer(name: string, proxies: readonly TcpProxy[], answer: RegExp): Fault {
  return {
    name: `answer to ${name} lost`,
    perStorm: 20,
    strike: (random) =>
      random
        .pick(proxies)
        .tamperOnce(
          (bytes) => (answer.test(bytes.toString('latin1')) ? 'cut' : undefined),
          AbortSignal.timeout(AMBUSH_MS),
        ),
  };
}
