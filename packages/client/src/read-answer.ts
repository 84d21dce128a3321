import type { Problem } from '@outfall/contract';
import { collect } from './collect.ts';
import type { Incoming, Opened } from './exchange.ts';
import { type ErrorCode, OutfallError } from './outfall-error.ts';

/** The answer's JSON. It throws the error that any other answer stands for. */
export function readAnswer(incoming: Incoming, server: string): unknown {
  const answer = incoming.status < 300 && parseObject(incoming.body);
  if (answer) return answer;
  throw errorOf(incoming, server);
}

/** For an answer that is not the stream that was asked for. A success is not read, since it may have no end. */
export async function readError({ status, headers, chunks }: Opened, server: string): Promise<OutfallError> {
  const body = status < 300 ? '' : (await collect(chunks)).join('');
  return errorOf({ status, headers, body }, server);
}

/** A body that is not Outfall's is never quoted. */
function errorOf({ status, body }: Incoming, server: string): OutfallError {
  if (status >= 300 && status < 400) {
    const detail = `${server} answered with a redirect, which the token does not follow. Use the server's final URL.`;
    return new OutfallError('redirected', detail, status);
  }
  const { code, detail }: Partial<Problem> = parseObject(body) ?? {};
  if (typeof code === 'string' && typeof detail === 'string') {
    return new OutfallError(code as ErrorCode, detail, status);
  }
  return new OutfallError(
    'unexpected_answer',
    `${server} answered HTTP ${status}, and not as Outfall does. Check the URL and any proxy in between.`,
    status,
  );
}

function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}
