import net from 'node:net';
import tls from 'node:tls';
import type { ISocketFactoryArgs, Kafka, RetryOptions, SASLOptions } from 'kafkajs';
import type { Logger } from 'pino';
import type { BusSettings } from './bus.ts';
import { loadKafkajs } from './load-kafkajs.ts';

const CONNECT_TIMEOUT_MS = 3_000;
const REQUEST_TIMEOUT_MS = 10_000;
const KEEPALIVE_MS = 10_000;

/** Spelled out, because NODE_ENV changes the defaults. Brief, because a new session is the real retry. */
export const RETRY: RetryOptions = {
  retries: 3,
  initialRetryTime: 50,
  maxRetryTime: 500,
  factor: 0.2,
  multiplier: 2,
};

export class NoAnswer extends Error {
  override readonly name = 'NoAnswer';
}

/**
 * A kafkajs client and its sockets, thrown away together after a failure. A client that has seen an
 * outage keeps stale brokers and offsets, and can wait for ever on a login or a goodbye.
 */
export class Session {
  readonly kafka: Kafka;
  readonly #sockets = new Set<net.Socket>();
  #ended = false;

  constructor({ brokers, prefix, tls, sasl }: BusSettings, logger: Logger) {
    const { Kafka, logLevel } = loadKafkajs();
    this.kafka = new Kafka({
      brokers: [...brokers],
      clientId: prefix,
      ssl: tls && { ca: tls.ca, cert: tls.cert, key: tls.key?.reveal() },
      sasl: sasl && ({ ...sasl, password: sasl.password.reveal() } as SASLOptions),
      connectionTimeout: CONNECT_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
      retry: RETRY,
      socketFactory: (target) => this.#openSocket(target),
      // It calls ordinary steps errors, such as a first join. What really failed is thrown, and logged then.
      logLevel: logLevel.WARN,
      logCreator:
        () =>
        ({ namespace, log }) =>
          logger.debug({ kafkajs: namespace, broker: log.broker, reason: log.error }, `${log.message}`),
    });
  }

  get ended(): boolean {
    return this.#ended;
  }

  end(): void {
    this.#ended = true;
    // With an error, or kafkajs would not notice.
    for (const socket of this.#sockets) socket.destroy(new Error('The session has ended.'));
  }

  #openSocket({ host, port, ssl, onConnect }: ISocketFactoryArgs): net.Socket {
    if (this.#ended) throw new Error('The session has ended.');
    const socket = ssl
      ? tls.connect({ host, port, servername: net.isIP(host) ? undefined : host, ...ssl }, onConnect)
      : net.connect({ host, port }, onConnect);
    this.#sockets.add(socket);
    socket.once('close', () => this.#sockets.delete(socket));
    return socket.setNoDelay().setKeepAlive(true, KEEPALIVE_MS);
  }
}

export function within<Result>(limitMs: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new NoAnswer(`No answer within ${limitMs / 1000} s`)), limitMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
