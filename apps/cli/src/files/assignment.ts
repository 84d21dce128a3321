import { Refusal } from '@outfall/domain';
import { lineAt } from './text.ts';

export interface Assignment {
  readonly key: string;
  readonly value: string;
  /** Where it starts in the file's text. */
  readonly offset: number;
}

/** Any part of a faulty line may be a credential, so only its number is given. */
export function faultAt(text: string, offset: number, cause: string): Refusal {
  return new Refusal('invalid', `Nothing was saved: line ${lineAt(text, offset)} ${cause}`);
}
