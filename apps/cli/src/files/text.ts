import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { Refusal } from '@outfall/domain';

/** UTF-8, or what a byte-order mark says, with every line ending as `\n`. */
export function readText(bytes: Uint8Array, subject: string): string {
  const text = legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n');
  // Guessing another encoding could silently change a password.
  const damageAt = text.search(/[\0\uFFFD]/);
  if (damageAt < 0) return text;
  throw new Refusal(
    'invalid',
    `Line ${lineAt(text, damageAt)} of ${subject} is not UTF-8 text. Save it as UTF-8.`,
  );
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
