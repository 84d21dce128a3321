import { OutfallError } from '@outfall/client';
import { CommanderError } from 'commander';
import { hint, tell } from './terminal/output.ts';
import { paint } from './terminal/text.ts';

/** The command line is wrong. Any argument may be a misplaced credential, so the message quotes none. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** The command ran, and what it found or did is a failure. */
export class Failure extends Error {
  override readonly name = 'Failure';
}

const NEXT_STEPS: Readonly<Partial<Record<OutfallError['code'], string>>> = {
  unreachable:
    'Start a local server with "outfall serve", or name another with OUTFALL_URL or "outfall login".',
  unauthenticated: 'Give another in OUTFALL_TOKEN, or with "outfall login".',
  stale_version: 'See what changed with "outfall history", then save again.',
};

/** Tells the user what went wrong. */
export function exitStatusOf(error: unknown): 0 | 1 | 2 {
  // Commander has printed the help already.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const [first = '', ...rest] = (error instanceof Error ? error.message : String(error)).split('\n');
  tell([paint('red', 'error: '), first], ...rest.map((line) => `  ${line}`));
  const nextStep = error instanceof OutfallError && NEXT_STEPS[error.code];
  if (nextStep) hint(nextStep);
  return error instanceof UsageError ? 2 : 1;
}
