import type { Caller } from '../access/caller.ts';
import {
  type AllowList,
  canonicalKey,
  checkEndpointAllowed,
  readBackendValue,
  readProject,
} from '../backends/index.ts';
import type { Entry, Project } from '../entry.ts';
import { isKey } from '../key.ts';
import { quoted } from '../quoted.ts';
import { Refusal } from '../refusal.ts';
import type { Secret } from '../secret.ts';
import { MAX_KEY_LENGTH, MAX_KEYS, MAX_VALUE_BYTES, tooManyKeys } from './limits.ts';

export interface Assignment extends Omit<Entry, 'version'> {
  readonly key: string;
  readonly value: Secret;
  readonly bytes: number;
}

/** Keys to set and unset, each of them valid on its own. */
export interface Edit {
  readonly set: readonly Assignment[];
  readonly unset: readonly string[];
  /** Its author's token is limited to one database. */
  readonly confined: boolean;
  readonly origin?: Origin;
}

/** Where a save that goes back took its values from. */
export type Origin = { readonly reverts: number } | { readonly restores: number };

export interface Author {
  readonly caller: Caller;
  readonly allow: AllowList;
}

const RESERVED = /^(PIXELTABLE|OUTFALL)_/i;

export function readEdit(
  set: readonly (readonly [string, Secret])[],
  unset: readonly string[],
  author: Author,
): Edit {
  if (set.length > MAX_KEYS || unset.length > MAX_KEYS) throw tooManyKeys();
  const edit = {
    set: set.map(([key, value]) => readAssignment(readKey(key), value, author)),
    unset: [...new Set(unset.map(readKey))],
    confined: author.caller.databaseId !== undefined,
  };
  const seen = new Set(edit.unset);
  for (const { key } of edit.set) {
    if (seen.has(key)) throw new Refusal('invalid', `${key} appears twice in this save. Name each key once.`);
    seen.add(key);
  }
  return edit;
}

export function readProjectEdit(fields: Omit<Project, 'confined'>, { caller, allow }: Author): Project {
  const project = readProject(fields);
  if (project.endpoint === undefined && project.protocol === undefined) return {};
  if (caller.role !== 'operator')
    checkEndpointAllowed('OTEL_EXPORTER_OTLP_ENDPOINT', project.endpoint ?? '', allow);
  return caller.databaseId === undefined ? project : { ...project, confined: true };
}

export function readKey(text: string): string {
  if (text.length > MAX_KEY_LENGTH) {
    throw new Refusal('limit_exceeded', `A key has at most ${MAX_KEY_LENGTH} characters.`);
  }
  if (!isKey(text)) {
    throw new Refusal(
      'invalid',
      `The key ${quoted(text)} is not valid. Use letters, digits and _, and no digit first.`,
    );
  }
  return canonicalKey(text);
}

function readAssignment(key: string, given: Secret, { caller, allow }: Author): Assignment {
  const prefix = RESERVED.exec(key)?.[0];
  if (prefix) throw new Refusal('invalid', `${key} starts with ${prefix.toUpperCase()}, which is reserved.`);
  checkText(key, given.reveal());

  const { value, setting } = readBackendValue(key, given) ?? { value: given, setting: undefined };
  const bytes = Buffer.byteLength(value.reveal());
  if (setting !== undefined && caller.role !== 'operator') checkEndpointAllowed(key, setting, allow);
  const confined = caller.databaseId === undefined ? undefined : true;
  return { key, value, bytes, setting, confined };
}

function checkText(key: string, text: string): void {
  if (Buffer.byteLength(text) > MAX_VALUE_BYTES) {
    throw new Refusal(
      'limit_exceeded',
      `The value of ${key} is over the limit of ${MAX_VALUE_BYTES / 1024} KiB.`,
    );
  }
  if (text.includes('\0') || !text.isWellFormed()) {
    throw new Refusal(
      'invalid',
      `The value of ${key} holds a NUL or is not Unicode text. Encode it as base64.`,
    );
  }
}
