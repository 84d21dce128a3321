import type { AuditCheckpoint } from '@outfall/client';
import { Refusal } from '@outfall/domain';
import { readAtMost } from '../input/read-input.ts';
import { parseObject } from './json-object.ts';
import { readText } from './text.ts';

const MAX_CHECKPOINT_BYTES = 2 ** 16;

export async function readCheckpointFile(path: string): Promise<AuditCheckpoint> {
  const bytes = await readAtMost(MAX_CHECKPOINT_BYTES, path, 'The checkpoint');
  if (!bytes) throw notACheckpoint('is too large for one');
  const text = readText(bytes, 'the checkpoint').trim();
  if (text === '') throw notACheckpoint('is empty');
  const fields = parseObject(text);
  if (!fields) throw notACheckpoint('is not one JSON object');

  const { scope, position, digest } = fields;
  const isPosition = typeof position === 'number' && Number.isSafeInteger(position) && position >= 0;
  if (!isPosition) throw notACheckpoint('has no "position" that is a whole number');
  if (typeof scope !== 'string' || !scope.startsWith('pxt://'))
    throw notACheckpoint('has no "scope" that is a URI');
  if (typeof digest !== 'string' || !/^[0-9a-f]{64}$/i.test(digest))
    throw notACheckpoint('has no "digest" of 64 hex digits');
  return { scope, position, digest: digest.toLowerCase() };
}

function notACheckpoint(fault: string): Refusal {
  return new Refusal(
    'invalid',
    `The checkpoint file ${fault}. Give what "outfall audit checkpoint" printed.`,
  );
}
