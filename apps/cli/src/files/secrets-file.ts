import { canonicalKey, Refusal } from '@outfall/domain';
import type { Assignment } from './assignment.ts';
import { readEnvFormat } from './env-format.ts';
import { readJsonFormat } from './json-format.ts';
import { lineAt, readText } from './text.ts';

/** Every secret of a .env or JSON file, or a refusal. The content tells the format, since stdin has no name. */
export function readSecretsFile(bytes: Uint8Array): Map<string, string> {
  const text = readText(bytes, 'the file');
  const assignments = /^\s*[{[/]/.test(text) ? readJsonFormat(text) : readEnvFormat(text);
  if (assignments.length === 0) throw new Refusal('invalid', 'Nothing was saved: the file holds no secrets.');

  const firsts = new Map<string, Assignment>();
  for (const assignment of assignments) {
    const key = canonicalKey(assignment.key);
    const first = firsts.get(key) ?? assignment;
    if (first.value !== assignment.value) {
      const lines = `lines ${lineAt(text, first.offset)} and ${lineAt(text, assignment.offset)}`;
      throw new Refusal('invalid', `Nothing was saved: ${lines} give ${key} different values. Keep one.`);
    }
    firsts.set(key, first);
  }
  return new Map([...firsts].map(([key, { value }]) => [key, value]));
}
