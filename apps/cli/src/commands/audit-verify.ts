import type { AuditCheckpoint } from '@outfall/client';
import { count } from '@outfall/wording';
import { Failure, UsageError } from '../failure.ts';
import type { FileVerdict } from '../files/export-file.ts';
import { STDIN, streamInput } from '../input/read-input.ts';
import { historyScope } from '../remote/history-scope.ts';
import { type OutputFlags, print, warn } from '../terminal/output.ts';
import { paint } from '../terminal/text.ts';

interface VerifyFlags extends OutputFlags {
  readonly file?: string;
  readonly checkpoint?: string;
}

export async function verify(given: string | undefined, flags: VerifyFlags): Promise<void> {
  const { file } = flags;
  if (file !== undefined && given !== undefined) throw new UsageError('Give a URI or --file, not both.');
  if (file === STDIN && flags.checkpoint === STDIN)
    throw new UsageError('Only one file can come from stdin.');
  const expected = flags.checkpoint === undefined ? undefined : await readCheckpoint(flags.checkpoint);
  const verdict = await (file === undefined ? verifyLive(given, expected) : verifyFile(file, expected));

  const { firstBad, checkpoint: found, events } = verdict;
  print(flags, verdict, () => {
    if (firstBad) {
      const line = firstBad.line === undefined ? '' : `, line ${firstBad.line}`;
      return [[paint('red', `First bad event: position ${firstBad.position}${line}. `), firstBad.problem]];
    }
    const against = expected ? ` They match the checkpoint at position ${expected.position}.` : '';
    return [
      `Verified ${count(events, 'event')} of ${found?.scope}, up to position ${found?.position}.${against}`,
    ];
  });
  if (!verdict.ok) throw new Failure(`Verification failed, after ${count(events, 'event')} that passed.`);
  for (const limit of limitsOf(verdict, expected)) warn(limit);
}

async function readCheckpoint(path: string): Promise<AuditCheckpoint> {
  const { readCheckpointFile } = await import('../files/checkpoint-file.ts');
  return readCheckpointFile(path);
}

async function verifyFile(path: string, expected?: AuditCheckpoint): Promise<FileVerdict> {
  const { verifyExport } = await import('../files/export-file.ts');
  return verifyExport(streamInput(path, 'The export'), expected);
}

async function verifyLive(given: string | undefined, expected?: AuditCheckpoint): Promise<FileVerdict> {
  const [client, uri] = await historyScope(given ?? expected?.scope);
  return client.verify(uri, expected);
}

/** What a verdict that passes still leaves open. */
function limitsOf({ partial, checkpoint: found }: FileVerdict, expected?: AuditCheckpoint): string[] {
  const limits = partial ? [`This is partial: it covers ${found?.scope}, and not the whole log.`] : [];
  const unseen = partial ? 'left out, cut off or rewritten' : 'cut off or rewritten';
  if (!expected)
    return [...limits, `There was no checkpoint, so events could have been ${unseen} unnoticed.`];
  if (found?.position === expected.position) return limits;
  return [...limits, `After position ${expected.position}, events could have been ${unseen} unnoticed.`];
}
