// Takes the place of exchange.ts in a browser, through the "browser" field of package.json.
import type { Incoming, Opened, Outgoing } from './exchange.ts';

export async function exchange(outgoing: Outgoing): Promise<Incoming> {
  const response = await request(outgoing);
  return { ...headOf(response), body: await response.text() };
}

export async function open(outgoing: Outgoing, silenceMs: number): Promise<Opened> {
  const closing = new AbortController();
  const close = (): void => closing.abort();
  const response = await request({ ...outgoing, signal: AbortSignal.any([outgoing.signal, closing.signal]) });

  async function* chunks(): AsyncGenerator<string> {
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    while (reader) {
      const silence = setTimeout(close, silenceMs);
      const { done, value } = await reader.read().finally(() => clearTimeout(silence));
      if (done) return;
      yield value;
    }
  }
  return { ...headOf(response), chunks: chunks(), close };
}

function request({ url, ...options }: Outgoing): Promise<Response> {
  return fetch(url, { ...options, redirect: 'error' });
}

function headOf({ status, headers }: Response): Omit<Incoming, 'body'> {
  return { status, headers: Object.fromEntries(headers) };
}
