import { type Connection, NO_DEADLINE_MS, type Query } from './connection.ts';
import { causeOf } from './network-error.ts';
import { OutfallError } from './outfall-error.ts';
import { readError } from './read-answer.ts';

/** Lines of text, in pieces, no faster than they are read. It ends without an error only if all of them came. */
export async function* download(http: Connection, path: string, query: Query): AsyncGenerator<string> {
  // A reader that takes its time makes the connection as silent as a server that does.
  const response = await http.open(path, query, undefined, NO_DEADLINE_MS);
  const cut = (how: string): OutfallError =>
    new OutfallError(
      'connection_lost',
      `The transfer from ${http.url} was cut (${how}). What came is incomplete: discard it.`,
    );
  try {
    const { status, headers, chunks } = response;
    if (status !== 200 || !/^(application\/jsonl|text\/csv)/.test(headers['content-type'] ?? '')) {
      throw await readError(response, http.url);
    }
    let last = '\n';
    for await (last of chunks) yield last;
    if (!last.endsWith('\n')) throw cut('within a line');
  } catch (error) {
    throw error instanceof OutfallError ? error : cut(causeOf(error));
  } finally {
    response.close();
  }
}
