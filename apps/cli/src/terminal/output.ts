// Everything that the CLI prints passes through here, and so is inert in a terminal.
import { asciiJson, paint, render, renderJson, type Text } from './text.ts';

export interface OutputFlags {
  readonly json?: boolean;
}

/** A command's result, on stdout: the value itself with `--json`, else its lines. */
export function print({ json }: OutputFlags, value: unknown, lines: () => readonly Text[]): void {
  if (json) printJson(value);
  else write(process.stdout, lines());
}

export function printJson(value: unknown): void {
  process.stdout.write(`${renderJson(value)}\n`);
}

/** Part of a result that has no end. With `--json`, each item is a line. */
export async function printEach<Item>(
  { json }: OutputFlags,
  items: readonly Item[],
  lines: (items: readonly Item[]) => readonly Text[],
): Promise<void> {
  await pour(
    textOf(process.stdout, json ? items.map((item) => asciiJson(JSON.stringify(item))) : lines(items)),
  );
}

/** Text as it stands, no faster than stdout takes it. False once nobody reads it. */
export function pour(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

/** Aborts when a write finds that nobody reads stdout any more. */
export function readerLeft(): AbortSignal {
  const left = new AbortController();
  process.stdout.once('error', () => left.abort());
  return left.signal;
}

/** Progress and questions, on stderr. */
export function tell(...lines: readonly Text[]): void {
  write(process.stderr, lines);
}

export function hint(line: Text): void {
  tell(paint('dim', line));
}

export function warn(line: Text): void {
  tell(paint('yellow', line));
}

/** A reader such as `head` may leave early. The command still finishes, and its exit status stays true. */
export function ignoreClosedPipes(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'EPIPE') return;
      tell([paint('red', 'error: '), `The output cannot be written (${error.code}), so it is incomplete.`]);
      process.exit(1);
    });
  }
}

function write(stream: NodeJS.WriteStream, lines: readonly Text[]): void {
  stream.write(textOf(stream, lines));
}

function textOf(stream: NodeJS.WriteStream, lines: readonly Text[]): string {
  const colour = stream.isTTY === true && stream.hasColors();
  return lines.map((line) => `${render(line, colour)}\n`).join('');
}
