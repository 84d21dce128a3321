import { Command, type ErrorOptions } from 'commander';
import { UsageError } from './failure.ts';

/** Commander quotes what it refuses, which may be a credential. Each pattern keeps only Commander's own words. */
const REWORDINGS: readonly (readonly [RegExp, string])[] = [
  [/^unknown command '.*'/s, 'Unknown command.'],
  [/^unknown option '(--[a-z][a-z-]{0,19}|-[a-z])(=.*)?'/s, 'Unknown option $1.'],
  [/^unknown option '.*'/s, 'Unknown option.'],
  [/^option '(--[\w-]+)[^']*' argument '.*' is invalid\./s, '$1 is invalid.'],
  [/^command-argument value '.*' is invalid for argument '([\w-]+)'\./s, 'The $1 is invalid.'],
  [/^too many arguments.*?\. (Expected \d+ arguments? but got \d+).*/s, 'Too many arguments. $1.'],
];

/** These name only the command's own options and arguments. What else a later Commander may say is left out. */
const QUOTING_NOTHING =
  /^commander\.(missingArgument|optionMissingArgument|missingMandatoryOptionValue|conflictingOption)$/;

/** A command with what all of Outfall's share: `--json`, an example, and usage errors that echo nothing. */
export class CliCommand extends Command {
  override createCommand(name?: string): CliCommand {
    return new CliCommand(name);
  }

  group(name: string, summary: string): CliCommand {
    return this.command(name).description(summary) as CliCommand;
  }

  /** Each example is what follows `outfall`. */
  leaf(nameAndArguments: string, summary: string, ...examples: [string, ...string[]]): CliCommand {
    const lines = examples.map((example) => `  outfall ${example}`);
    return this.group(nameAndArguments, summary)
      .option('--json', 'print the result as JSON')
      .addHelpText('after', ['', lines.length > 1 ? 'Examples:' : 'Example:', ...lines].join('\n'));
  }

  override error(message: string, { code = '' }: ErrorOptions = {}): never {
    const text = message.replace(/^error: /, '');
    const rewording = REWORDINGS.find(([pattern]) => pattern.test(text));
    const plain = QUOTING_NOTHING.test(code) ? text : 'Wrong usage.';
    const cause = rewording ? text.replace(...rewording) : plain;
    throw new UsageError(`${cause}\nSee "${this.#path()} --help".`);
  }

  #path(): string {
    return this.parent instanceof CliCommand ? `${this.parent.#path()} ${this.name()}` : this.name();
  }
}
