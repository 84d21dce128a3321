import type { ServerResponse } from 'node:http';
import { Refusal } from '@outfall/domain';
import type { FastifyReply } from 'fastify';
import type { Call } from './call.ts';
import { Capacity } from './capacity.ts';
import { MAX_BODY_BYTES, SMALL_BODY_BYTES } from './json-body.ts';

/** Together with the authenticator's own, this stays within the second in which a token must stop working. */
const CONFIRM_MS = 400;
const MAX_STALL_MS = 60_000;

/** What a request takes up until it is answered. */
export type Work = 'request' | 'stream' | 'scan' | 'telemetry' | 'test';

/**
 * Bounds what a replica has in hand, so that overload is refused at once and never queues. Every write passes here,
 * so a small request whose answer leaves at once gets no listener, timer or closure.
 */
export class Capacities {
  readonly #work: Readonly<Record<Work, Capacity>> = {
    request: new Capacity('requests under way', 2000, 500),
    stream: new Capacity('event streams open', 1000, 250),
    scan: new Capacity('exports and verifications running', 16, 4),
    telemetry: new Capacity('reads of logs and spans running', 8, 4),
    test: new Capacity('connection tests running', 64, 20),
  };
  readonly #bodies = new Capacity('KiB of request bodies under way', 32 * 1024, 8 * 1024);
  /** The KiB held for each large body whose work has not begun. */
  readonly #uploads = new WeakMap<Call, number>();

  /** Before the body is read. */
  expectBody(call: Call): void {
    const { headers } = call.request;
    if (headers['transfer-encoding'] || Number(headers['content-length']) > SMALL_BODY_BYTES)
      this.#watchUpload(call);
  }

  /** Does the work and sends its answer. The place is free once both are over: hanging up frees nothing. */
  async run(work: Work, call: Call, handle: (call: Call) => Promise<unknown>): Promise<FastifyReply> {
    const { caller, request, reply } = call;
    const places = this.#work[work];
    places.take(caller);
    const bodyKib = request.bodyBytes > SMALL_BODY_BYTES ? this.#endUpload(call) : 0;
    try {
      // A body can be held back until after its token was revoked.
      if (reply.elapsedTime > CONFIRM_MS) await call.confirm();
      if (work === 'scan') endWithToken(call);
      return reply.send(await handle(call));
    } finally {
      if (bodyKib > 0) this.#bodies.giveBack(caller, bodyKib);
      if (reply.raw.writableFinished) places.giveBack(caller);
      else giveBackOnceRead(places, call);
    }
  }

  /** A body that does not tell its length is counted as it comes in. */
  #watchUpload(call: Call): void {
    const { raw: body, headers } = call.request;
    let bytes = 0;
    const count = (chunk: Buffer): void => {
      bytes += chunk.length;
      try {
        this.#holdUpload(call, bytes);
      } catch (refusal) {
        // The parser drops what it has, and answers with the error.
        body.off('data', count).emit('error', refusal);
      }
    };
    // Unlike `on`, this leaves it to the parser to start the flow.
    if (headers['transfer-encoding']) body.prependListener('data', count);
    else this.#holdUpload(call, Number(headers['content-length']));
    whenClosed(call.reply.raw, () => {
      body.off('data', count);
      this.#bodies.giveBack(call.caller, this.#endUpload(call));
    });
  }

  /** The parser refuses a body that is too large. */
  #holdUpload(call: Call, bytes: number): void {
    if (bytes <= SMALL_BODY_BYTES || bytes > MAX_BODY_BYTES) return;
    const kib = Math.ceil(bytes / 1024);
    this.#bodies.take(call.caller, kib - (this.#uploads.get(call) ?? 0));
    this.#uploads.set(call, kib);
  }

  /** Answers with the KiB that are now its caller's to give back. */
  #endUpload(call: Call): number {
    const kib = this.#uploads.get(call) ?? 0;
    this.#uploads.delete(call);
    return kib;
  }
}

function giveBackOnceRead(places: Capacity, { caller, reply: { raw: response } }: Call): void {
  whenClosed(response, () => places.giveBack(caller));
  response.setTimeout(MAX_STALL_MS, () => response.writableLength > 0 && response.destroy());
}

/** An outage proves nothing, and is waited out. */
function endWithToken(call: Call): void {
  const response = call.reply.raw;
  const timer = setInterval(
    () => call.confirm().catch((error) => error instanceof Refusal && response.destroy()),
    CONFIRM_MS,
  );
  whenClosed(response, () => clearInterval(timer));
}

function whenClosed(response: ServerResponse, then: () => void): void {
  if (response.destroyed) then();
  else response.once('close', then);
}
