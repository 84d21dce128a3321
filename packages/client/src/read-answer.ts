import type { Problem } from '@outfall/contract';
import type { Incoming } from './exchange.ts';
import { type ErrorCode, OutfallError } from './outfall-error.ts';

/** The answer's JSON, or the error that it stands for. A body that is not Outfall's is never quoted. */
export function readAnswer({ status, body }: Incoming, server: string): unknown {
  if (status >= 300 && status < 400) {
    const detail = `${server} answered with a redirect, which the token does not follow. Use the server's final URL.`;
    throw new OutfallError('redirected', detail, status);
  }
  const answer = parseObject(body);
  if (answer && status < 300) return answer;

  const { code, detail } = (answer ?? {}) as Partial<Problem>;
  if (typeof code === 'string' && typeof detail === 'string') {
    throw new OutfallError(code as ErrorCode, detail, status);
  }
  throw new OutfallError(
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
