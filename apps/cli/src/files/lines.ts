import { Refusal } from '@outfall/domain';
import { decodeStream } from './text.ts';

const MAX_LINE_LENGTH = 2 ** 25;

/** A file of any length, a line at a time. Node's readline has no limit, and also breaks at U+2028. */
export async function* readLines(
  bytes: AsyncIterable<Uint8Array>,
  subject: string,
): AsyncGenerator<[number: number, text: string]> {
  let number = 1;
  let open = '';
  let afterReturn = false;
  for await (const text of decodeStream(bytes)) {
    if (text === '') continue;
    const [rest, ...lines] = (afterReturn ? text.replace(/^\n/, '') : text).split(/\r\n?|\n/);
    afterReturn = text.endsWith('\r');
    open += rest;
    for (const next of lines) {
      yield [number++, open];
      open = next;
    }
    if (open.length > MAX_LINE_LENGTH)
      throw new Refusal('too_large', `Line ${number} of ${subject} is over 32 MiB long.`);
  }
  yield [number, open];
}
