import { styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** One line, or part of one. Colour is kept apart from the words, so every string can be treated as hostile. */
export type Text = string | { readonly style: Style; readonly text: Text } | readonly Text[];

/** Whatever can move the cursor, start an escape sequence, break a line or reorder one. */
const ACTIVE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

export function paint(style: Style, text: Text): Text {
  return { style, text };
}

export function render(text: Text, colour = false): string {
  if (typeof text === 'string') return text.replace(ACTIVE, escaped);
  if (!('style' in text)) return text.map((part) => render(part, colour)).join('');
  const inner = render(text.text, colour);
  return colour ? styleText(text.style, inner, { validateStream: false }) : inner;
}

/** It parses to the same value. JSON alone leaves C1 controls and direction marks as they are. */
export function renderJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(ACTIVE, (char) => (char === '\n' ? char : escaped(char)));
}

function escaped(char: string): string {
  return char === '\n' ? '\\n' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
