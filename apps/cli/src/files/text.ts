import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { Refusal } from '@outfall/domain';

/** UTF-8, or what a byte-order mark says, with every line ending as `\n`. */
export function readText(bytes: Uint8Array, subject: string): string {
  const text = legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n');
  refuseDamage(text, subject);
  return text;
}

/** The same encodings, for a file too large to hold. */
export async function* decodeStream(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8');
    yield decoder.decode(chunk, { stream: true });
  }
  if (decoder) yield decoder.decode();
}

/** Guessing another encoding could silently change a password. */
export function refuseDamage(text: string, subject: string, firstLine = 1): void {
  const damageAt = text.search(/[\0\uFFFD]/);
  if (damageAt < 0) return;
  throw new Refusal(
    'invalid',
    `Line ${firstLine - 1 + lineAt(text, damageAt)} of ${subject} is not UTF-8 text. Save it as UTF-8.`,
  );
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
