import { hint } from './output.ts';
import { render } from './text.ts';

const BAR_CELLS = 20;
const ERASE_LINE = '\r\x1b[K';

/** On a terminal, one line of stderr that is drawn again and again. Elsewhere, a line for each change. */
export class Progress {
  readonly #live = process.stderr.isTTY === true && process.env.TERM !== 'dumb';
  readonly #said = new Set<string>();
  #shown = '';

  show(words: string, done: number, total: number): void {
    if (words === this.#shown) return;
    this.#shown = words;
    if (this.#live) draw(words, total > 0 ? Math.min(done / total, 1) : 0);
    else hint(words);
  }

  /** A line that stays, the first time that it comes up. */
  sayOnce(line: string): void {
    if (this.#said.has(line)) return;
    this.#said.add(line);
    this.clear();
    hint(line);
  }

  clear(): void {
    if (!this.#live || this.#shown === '') return;
    this.#shown = '';
    process.stderr.write(ERASE_LINE);
  }
}

function draw(words: string, share: number): void {
  const line = render(`[${'#'.repeat(Math.floor(BAR_CELLS * share)).padEnd(BAR_CELLS, '-')}] ${words}`);
  // A line that wraps cannot be erased.
  process.stderr.write(ERASE_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
}
