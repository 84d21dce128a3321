import type { ChangeEvent } from '@outfall/domain';
import { backendOfKey } from '@outfall/domain/browser';
import { listOf } from './lists.ts';

export type Save = Extract<ChangeEvent, { type: 'outfall.secrets.changed.v1' }>;

export function saveOf(
  { subject, data: { set, unset, apply, previous = {}, reverts, restores } }: Save,
  brief: boolean,
): string {
  const keys = [...set.map(({ key }) => key), ...unset];
  const backends = [...new Set(keys.flatMap((key) => backendOfKey(key) ?? []))];
  const edits = [
    set.length > 0
      ? `set ${listOf(set.map((one) => assignmentOf(one) + formerly(one.key, previous[one.key], one.setting)))}`
      : [],
    unset.length > 0 ? `unset ${listOf(unset.map((key) => key + formerly(key, previous[key])))}` : [],
  ].flat();
  const what =
    backends.length > 0 ? `the backend${backends.length > 1 ? 's' : ''} ${listOf(backends)}` : 'secrets';
  const origin = [
    reverts === undefined ? '' : ` by reverting ${reverts}`,
    restores === undefined ? '' : ` by restoring position ${restores}`,
  ].join('');
  const lead = `changed ${what} of ${subject}${origin}${apply === 'manual' ? ', without a restart' : ''}`;
  return brief && keys.every(backendOfKey) ? lead : `${lead}: ${edits.join('; ')}`;
}

/** The setting of headers or PEM text only describes the value, and must not read as if it were the value. */
export function shownSetting(key: string, setting: string | undefined): string | undefined {
  return setting && /_(HEADERS|CERTIFICATE|CLIENT_KEY)(__|$)/.test(key) ? undefined : setting;
}

function assignmentOf({ key, setting }: Save['data']['set'][number]): string {
  if (setting === '') return `${key} to nothing`;
  return shownSetting(key, setting) === undefined ? key : `${key}=${setting}`;
}

function formerly(key: string, before: string | undefined, after?: string): string {
  if (before === after || shownSetting(key, before) === undefined) return '';
  return ` (was ${before || 'empty'})`;
}
