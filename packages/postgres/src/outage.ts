export const DISK_FULL = '53100';

/** Postgres could not be reached or could not serve. A commit that ends this way may have happened. */
export class Outage extends Error {
  override readonly name = 'Outage';
  readonly diskFull: boolean;
  /** Only the statement failed, as for want of space. The session goes on, and may have a transaction to end. */
  readonly connected: boolean;

  constructor(cause: NodeJS.ErrnoException & { severity?: string }) {
    super(`Postgres is unavailable: ${cause.message || cause.code}`);
    this.diskFull = cause.code === DISK_FULL;
    this.connected = cause.severity === 'ERROR' && /^53/.test(cause.code ?? '');
  }
}

/** Whether an error, or one of its causes, says that the same work may succeed once Postgres is back. */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return error instanceof Outage || error.message === DISCARDED || isOutage(error.cause);
}

/** Kysely's word for a connection that could not roll back. It hides the outage if more is sent, as a migration does. */
const DISCARDED = 'Postgres connection has been discarded';

export function isDiskFull(error: unknown): boolean {
  return error instanceof Outage && error.diskFull;
}

const OUTAGE_CODES = [
  /^E(CONN(REFUSED|RESET|ABORTED)|PIPE|TIMEDOUT|(HOST|NET)(UNREACH|DOWN)|ADDRNOTAVAIL|NOTFOUND|AI_AGAIN)$/,
  /^08(?!P01)/, // connection failures, but not a malformed request
  /^53/, // out of connections, disk or memory
  /^57P0[1235]$/, // shutting down, crashed, starting up, or the session idled too long
  /^25006$/, // a primary that has been demoted
  /^55P03$/, // a lock was not to be had
  /^25P03$/, // the transaction idled too long
];

// pg gives these no code.
const OUTAGE_MESSAGES = [
  /^Connection terminated/,
  /^Client (has encountered a connection error|was closed) and is not queryable$/,
  /^(Query read timeout|timeout expired|timeout exceeded when trying to connect)$/,
];

/** Applied where pg throws, so that another system's ECONNREFUSED is never taken for ours. */
export function classify(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const { code = '', syscall, message }: NodeJS.ErrnoException = error;
  const outage =
    syscall === 'connect' ||
    isFromPooler(error) ||
    OUTAGE_CODES.some((pattern) => pattern.test(code)) ||
    OUTAGE_MESSAGES.some((pattern) => pattern.test(message));
  return outage ? new Outage(error) : error;
}

/** PgBouncer calls all its troubles protocol violations. Unlike Postgres, it names no routine. */
function isFromPooler({ code, routine }: { code?: string; routine?: string; message: string }): boolean {
  return code === '08P01' && routine === undefined;
}
