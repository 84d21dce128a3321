import { createProgram } from '@outfall/cli';
import type { Command, Option } from 'commander';
import { code, page, table } from './markdown.ts';

export function commandsPage(): string {
  const program = createProgram('');
  const leaves = program.commands.flatMap(leavesOf);
  return page(
    'Commands',
    '[The CLI](../cli.md) explains what they share. Each also takes `--json`, and `--help`, which tells what its options mean and shows an example.',
    table(
      ['`outfall …`', 'Does', 'Options'],
      leaves.map((command) => [
        code(usageOf(command)),
        command.description(),
        command.options
          .filter(isOwn)
          .map(({ long }) => code(long))
          .join(' '),
      ]),
    ),
  );
}

function leavesOf(command: Command): Command[] {
  return command.commands.length === 0 ? [command] : command.commands.flatMap(leavesOf);
}

function usageOf(command: Command): string {
  return command.createHelp().commandUsage(command).replace('outfall ', '').replace(' [options]', '');
}

function isOwn({ long, hidden }: Option): boolean {
  return !hidden && long !== '--json';
}
