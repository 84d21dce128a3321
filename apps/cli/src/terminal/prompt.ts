import { Writable } from 'node:stream';
import { Failure } from '../failure.ts';
import { tell } from './output.ts';
import { align } from './table.ts';
import { render } from './text.ts';

/** The lines of one paste follow each other faster than this. */
const PASTE_GAP_MS = 50;

export function isInteractive(): boolean {
  return process.stdin.isTTY === true;
}

export async function ask(question: string): Promise<string> {
  return (await readLine(question, false)).trim();
}

export function askHidden(question: string): Promise<string> {
  return readLine(`${question} (hidden)`, true);
}

export async function confirm(question: string): Promise<void> {
  if (!/^y(es)?$/i.test(await ask(`${question} [y/N]`))) throw cancelled();
}

/** By number, id or label. It asks until the answer is one of them. */
export async function choose<Choice extends { readonly id: string; readonly label: string }>(
  question: string,
  choices: readonly Choice[],
  preset?: Choice,
): Promise<Choice> {
  tell(...align(choices.map(({ id, label }, index) => [`  ${index + 1}`, id, label])));
  for (;;) {
    const answer = (await ask(preset ? `${question} [${preset.id}]` : question)).toLowerCase();
    const named = choices.find(({ id, label }, index) =>
      [`${index + 1}`, id, label.toLowerCase()].includes(answer),
    );
    const choice = answer === '' ? preset : named;
    if (choice) return choice;
    tell(`Answer with a number from 1 to ${choices.length}, or with a name from the list.`);
  }
}

export function cancelled(): Failure {
  return new Failure('Cancelled. Nothing was changed.');
}

async function readLine(question: string, hidden: boolean): Promise<string> {
  const { createInterface } = await import('node:readline');
  const prompt = `${render(question)}: `;
  const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  // This turns the terminal's echo off, so it comes before the question.
  const reader = createInterface({ input: process.stdin, output, prompt, terminal: true, historySize: 0 });
  if (hidden) process.stderr.write(prompt);
  else reader.prompt();

  const lines: string[] = [];
  await new Promise((resolve) => {
    let quiet: NodeJS.Timeout | undefined;
    reader.on('close', resolve).on('line', (line) => {
      lines.push(line);
      // The rest of a pasted key must reach neither the next question nor the shell.
      quiet = quiet?.refresh() ?? setTimeout(() => reader.close(), PASTE_GAP_MS);
    });
    reader.on('SIGINT', () => {
      lines.length = 0;
      reader.close();
    });
  });
  if (hidden || lines.length === 0) tell('');

  const [answer, ...rest] = lines;
  if (answer === undefined) throw cancelled();
  if ([...rest, reader.line].some((line) => line.trim() !== '')) {
    throw new Failure(
      'That was several lines, so nothing was changed. Give such a value in a file, or on stdin.',
    );
  }
  return answer;
}
