import { eastAsianWidth } from 'get-east-asian-width';
import { hint, type OutputFlags, print } from './output.ts';
import { paint, render, type Text } from './text.ts';

/** A longer cell pushes its own row aside, so that one long value cannot pad ten thousand others. */
const MAX_COLUMN_WIDTH = 80;

/** Each column's heading, and its cell for an item. */
export type Columns<Item> = Readonly<Record<string, (item: Item) => Text>>;

export function align(rows: readonly (readonly Text[])[]): Text[] {
  const widths: number[] = [];
  const measured = rows.map((row) => {
    const cells = row.slice(0, row.findLastIndex((cell) => render(cell) !== '') + 1);
    return cells.map((cell, column) => {
      const width = widthOf(cell);
      if (width <= MAX_COLUMN_WIDTH) widths[column] = Math.max(widths[column] ?? 0, width);
      return { cell, width };
    });
  });
  return measured.map((row) =>
    row.map(({ cell, width }, column) =>
      column === row.length - 1 ? cell : [cell, ' '.repeat(Math.max((widths[column] ?? 0) - width, 0) + 2)],
    ),
  );
}

/** A column with nothing in it is left out. */
export function table<Item>(items: readonly Item[], columns: Columns<Item>): Text[] {
  if (items.length === 0) return [];
  const shown = Object.entries(columns).filter(([, cell]) => items.some((item) => render(cell(item)) !== ''));
  const headings = shown.map(([heading]) => paint('bold', heading));
  return align([headings, ...items.map((item) => shown.map(([, cell]) => cell(item)))]);
}

export function printTable<Item>(
  flags: OutputFlags,
  items: readonly Item[],
  columns: Columns<Item>,
  ifEmpty: string,
): void {
  print(flags, items, () => table(items, columns));
  if (items.length === 0) hint(ifEmpty);
}

/** In a terminal's cells. Counting graphemes would also get joined emoji right, but is slow to load. */
function widthOf(text: Text): number {
  const visible = [...render(text).replace(/[\p{Mn}\p{Me}\p{Cf}]/gu, '')];
  return visible.reduce((sum, char) => sum + eastAsianWidth(char.codePointAt(0) ?? 0), 0);
}
