// Everything that the CLI prints passes through here, and so is inert in a terminal.
import { paint, render, renderJson, type Text } from './text.ts';

export interface OutputFlags {
  readonly json?: boolean;
}

/** A command's result, on stdout: the value itself with `--json`, else its lines. */
export function print({ json }: OutputFlags, value: unknown, lines: () => readonly Text[]): void {
  if (json) process.stdout.write(`${renderJson(value)}\n`);
  else write(process.stdout, lines());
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
      if (error.code !== 'EPIPE') throw error;
    });
  }
}

function write(stream: NodeJS.WriteStream, lines: readonly Text[]): void {
  const colour = stream.isTTY === true && stream.hasColors();
  stream.write(lines.map((line) => `${render(line, colour)}\n`).join(''));
}
