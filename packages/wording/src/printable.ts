/** Whatever can move the cursor, start an escape sequence, break a line or reorder one. */
const ACTIVE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** One line that a terminal shows and never obeys. The escapes are JSON's. */
export function printable(text: string): string {
  return text.replace(ACTIVE, (char) =>
    char === '\n' ? '\\n' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
