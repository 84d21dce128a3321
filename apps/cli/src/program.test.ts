import { expect, test } from 'vitest';
import { createProgram } from './program.ts';

function leavesOf(command, path = []) {
  if (command.commands.length === 0) return [[path.join(' '), command]];
  return command.commands.flatMap((child) => leavesOf(child, [...path, child.name()]));
}

function examplesOf(command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return [...help.matchAll(/^ {2}outfall ([^<\n]*)/gm)].map(([, line]) => line.trim().split(' '));
}

test.each(leavesOf(createProgram('1')))('%s has examples that parse, also with --json', (path, command) => {
  const examples = examplesOf(command);
  expect(examples).not.toEqual([]);
  for (const words of examples) {
    const program = createProgram('1');
    const ran = [];
    for (const [name, leaf] of leavesOf(program)) leaf.action(() => void ran.push([name, leaf.opts().json]));
    program.parse([...words, '--json'], { from: 'user' });
    expect(ran).toEqual([[path, true]]);
  }
});
