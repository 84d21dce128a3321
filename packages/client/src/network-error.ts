import { OutfallError } from './outfall-error.ts';

const LOST = ['ECONNRESET', 'EPIPE', 'ECONNABORTED'];

/** A browser gives no code, so it cannot tell a server that is down from an answer that was lost. */
export function mayHaveArrived({ code }: NodeJS.ErrnoException): boolean {
  return code === undefined || LOST.includes(code);
}

/** The code alone, since a message may quote the request. */
export function causeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? 'no reason given';
}

export function unreachable(server: string, error: unknown): OutfallError {
  return new OutfallError('unreachable', `Cannot reach Outfall at ${server} (${causeOf(error)}).`);
}
