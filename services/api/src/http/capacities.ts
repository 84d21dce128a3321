import type { ServerResponse } from 'node:http';
import { Refusal } from '@outfall/domain';
import type { Call } from './call.ts';
import { Capacity, type GiveBack } from './capacity.ts';
import { MAX_BODY_BYTES, SMALL_BODY_BYTES } from './json-body.ts';

/** Together with the authenticator's own, this stays within the second in which a token must stop working. */
const CONFIRM_MS = 400;
const MAX_STALL_MS = 60_000;

/** What a request takes up until it is answered. */
export type Work = 'request' | 'stream' | 'scan' | 'telemetry' | 'test';

/** Bounds what a replica has in hand, so that overload is refused at once and never queues. */
export class Capacities {
  readonly #work: Readonly<Record<Work, Capacity>> = {
    request: new Capacity('requests under way', 2000, 500),
    stream: new Capacity('event streams open', 1000, 250),
    scan: new Capacity('exports and verifications running', 16, 4),
    telemetry: new Capacity('reads of logs and spans running', 8, 4),
    test: new Capacity('connection tests running', 64, 20),
  };
  readonly #bodies = new Capacity('KiB of request bodies under way', 32 * 1024, 8 * 1024);
  readonly #uploads = new WeakMap<Call, GiveBack>();

  /** Before the body is read. One that does not tell its length counts as the largest, until it is in. */
  expectBody(call: Call): void {
    const { headers } = call.request;
    const bytes = headers['transfer-encoding'] ? MAX_BODY_BYTES : Number(headers['content-length'] ?? 0);
    const giveBack = this.#takeBody(call, Math.min(bytes, MAX_BODY_BYTES));
    if (!giveBack) return;
    this.#uploads.set(call, giveBack);
    whenClosed(call.reply.raw, giveBack);
  }

  /** The place is free once the work has ended and its answer has left. Hanging up frees nothing. */
  async run<Answer>(work: Work, call: Call, handle: () => Promise<Answer>): Promise<Answer> {
    const response = call.reply.raw;
    const giveBack = this.#work[work].take(call.caller);
    let giveBodyBack: GiveBack | undefined;
    try {
      this.#uploads.get(call)?.();
      giveBodyBack = this.#takeBody(call, call.request.bodyBytes);
      // A body can be held back until after its token was revoked.
      if (call.reply.elapsedTime > CONFIRM_MS) await call.confirm();
      if (work === 'scan') endWithToken(call);
      return await handle();
    } finally {
      giveBodyBack?.();
      whenClosed(response, giveBack);
      response.setTimeout(MAX_STALL_MS, () => response.writableLength > 0 && response.destroy());
    }
  }

  #takeBody({ caller }: Call, bytes: number): GiveBack | undefined {
    return bytes > SMALL_BODY_BYTES ? this.#bodies.take(caller, Math.ceil(bytes / 1024)) : undefined;
  }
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
