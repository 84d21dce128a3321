import { styleText } from 'node:util';
import { printable } from '@outfall/wording';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** One line, or part of one. Colour is kept apart from the words, so every string can be treated as hostile. */
export type Text = string | { readonly style: Style; readonly text: Text } | readonly Text[];

export function paint(style: Style, text: Text): Text {
  return { style, text };
}

export function render(text: Text, colour = false): string {
  if (typeof text === 'string') return printable(text);
  if (!('style' in text)) return text.map((part) => render(part, colour)).join('');
  const inner = render(text.text, colour);
  return colour ? styleText(text.style, inner, { validateStream: false }) : inner;
}

/** Any piece of compact JSON or JSON Lines. It parses to the same values. */
export function asciiJson(json: string): string {
  return json.replace(/[^\n -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function inertLines(text: string): string {
  return text.split(/\r?\n/).map(printable).join('\n');
}

/** It parses to the same value. JSON alone leaves C1 controls and direction marks as they are. */
export function renderJson(value: unknown): string {
  return JSON.stringify(value, null, 2).split('\n').map(printable).join('\n');
}
