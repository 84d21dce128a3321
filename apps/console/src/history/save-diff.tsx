import type { Diff } from '@outfall/client';
import { type Save, shownSetting } from '@outfall/wording';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { client } from '../api/client.ts';
import { levelOf } from '../shell/place.ts';
import { Paged } from '../ui/paged.tsx';
import { Loading } from '../ui/states.tsx';

type Change = Diff['keys'][number];

export function SaveDiff({ scope, save }: { scope: string; save: Save }): ReactNode {
  const { position, subject } = save;
  // From a database's page, an organization's save is shown as it reached that database.
  const seenFrom = levelOf(scope) === 'database' ? scope : subject;
  const { data, isPending } = useQuery({
    queryKey: ['diff', seenFrom, position],
    queryFn: () => client.diff(seenFrom, position - 1, position),
    staleTime: Infinity,
  });
  if (isPending) return <Loading />;
  // A deleted scope has no diff, and a namesake's is empty. The event itself tells most of it.
  const changes = data?.keys.length ? data.keys : changesIn(save);
  return (
    <Paged items={changes} noun="keys" textOf={({ key }) => key}>
      {(page) => (
        <ul className="diff" aria-label="Diff">
          {page.map(({ key, before, after }) => (
            <li key={key}>
              {before && <del>{lineOf(key, before, seenFrom)}</del>}
              {after && <ins>{lineOf(key, after, seenFrom)}</ins>}
            </li>
          ))}
        </ul>
      )}
    </Paged>
  );
}

function changesIn({ data: { set, unset, previous = {}, databaseId } }: Save): Change[] {
  const scope = databaseId ? 'db' : 'org';
  const earlier = (key: string): NonNullable<Change['before']> => ({ scope, setting: previous[key] });
  return [
    ...set.map(
      ({ key, setting }): Change => ({
        key,
        before: key in previous ? earlier(key) : null,
        after: { scope, setting },
      }),
    ),
    ...unset.map((key) => ({ key, before: earlier(key), after: null })),
  ];
}

function lineOf(key: string, { scope, setting }: NonNullable<Change['after']>, seenFrom: string): string {
  const value = (shownSetting(key, setting) ?? '(hidden)') || '(empty)';
  return `${key} = ${value}${scope === 'org' && levelOf(seenFrom) === 'database' ? ', from the organization' : ''}`;
}
