import { type AuditCheckpoint, type Exported, type Verdict, Verifier } from '@outfall/audit/verifier';
import { Refusal } from '@outfall/domain';
import { parseObject } from './json-object.ts';
import { readLines } from './lines.ts';
import { refuseDamage } from './text.ts';

export interface FileVerdict extends Verdict {
  /** `line` is absent where the fault is that the file ends. */
  readonly firstBad?: NonNullable<Verdict['firstBad']> & { readonly line?: number };
}

const SUBJECT = 'the export';

export async function verifyExport(
  bytes: AsyncIterable<Uint8Array>,
  expected?: AuditCheckpoint,
): Promise<FileVerdict> {
  const verifier = new Verifier(expected);
  let isFirst = true;
  for await (const [line, whole] of readLines(bytes, SUBJECT)) {
    const text = whole.trim();
    if (text === '') continue;
    const event = parseObject(text) as Exported | undefined;
    if (!event || !verifier.add(event)) {
      // A file that is in the wrong form or encoding is no evidence that someone tampered with the log.
      if (!event) refuseDamage(text, SUBJECT, line);
      if (isFirst) refuseOtherForms(text);
      verifier.reject('It is not one whole JSON object: it was edited, or cut short.');
      const { firstBad, ...verdict } = verifier.finish();
      const aside = text.includes('\uFFFD')
        ? ' The line is not UTF-8 text, so saving it may have done that.'
        : '';
      return { ...verdict, firstBad: firstBad && { ...firstBad, problem: firstBad.problem + aside, line } };
    }
    isFirst = false;
  }
  if (!isFirst) return verifier.finish();
  throw new Refusal(
    'invalid',
    'The export is empty, so there is nothing to verify. Check that "audit export" succeeded.',
  );
}

function refuseOtherForms(firstLine: string): void {
  if (/^\{.*"(specversion|streamversion|position)"/s.test(firstLine) && !firstLine.includes('"digest"'))
    return;
  const fault = /^"?position"?[,;\t]/.test(firstLine)
    ? 'is CSV, which cannot be verified'
    : 'does not have one event on each line';
  throw new Refusal('invalid', `The file ${fault}. Give the JSON Lines that "outfall audit export" prints.`);
}
