import { collect } from './collect.ts';
import { type Connection, NO_DEADLINE_MS, type Query } from './connection.ts';
import { OutfallError } from './outfall-error.ts';
import { readAnswer } from './read-answer.ts';

/** Lines of text, in pieces, no faster than they are read. It ends without an error only if all of them came. */
export async function* download(http: Connection, path: string, query: Query): AsyncGenerator<string> {
  // A reader that takes its time makes the connection as silent as a server that does.
  const response = await http.open(path, query, undefined, NO_DEADLINE_MS).catch((error) => {
    throw new OutfallError('unreachable', `Cannot reach Outfall at ${http.url} (${codeOf(error)}).`);
  });
  const cut = (how: string): OutfallError =>
    new OutfallError(
      'connection_lost',
      `The transfer from ${http.url} was cut (${how}). What came is incomplete: discard it.`,
    );
  try {
    const { status, headers, chunks } = response;
    if (status !== 200 || !/^(application\/jsonl|text\/csv)/.test(headers['content-type'] ?? '')) {
      readAnswer({ status, headers, body: status < 300 ? '' : (await collect(chunks)).join('') }, http.url);
    }
    let last = '\n';
    for await (last of chunks) yield last;
    if (!last.endsWith('\n')) throw cut('within a line');
  } catch (error) {
    throw error instanceof OutfallError ? error : cut(codeOf(error));
  } finally {
    response.close();
  }
}

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? 'no reason given';
}
