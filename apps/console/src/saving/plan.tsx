import type { BackendRemoved, Saved } from '@outfall/client';
import { count, listOf } from '@outfall/wording';
import type { ReactNode } from 'react';
import { Facts } from '../ui/layout.tsx';
import { Notice } from '../ui/states.tsx';

const MOST_NAMED = 12;

export function Plan({ scope, plan }: { scope: string; plan: Saved & Partial<BackendRemoved> }): ReactNode {
  const { changed, backends, overrides = [], restarts = [], waiting, stillSending = [] } = plan;
  if (changed.length === 0) return <Notice>Nothing would change in {scope}.</Notice>;
  return (
    <>
      <Facts
        of={[
          ['Saves to', <code key="scope">{scope}</code>],
          ['Backends added', names(backends?.added)],
          ['Backends changed', names(backends?.changed)],
          ['Backends removed', names(backends?.removed)],
          ['Keys changed', names(changed)],
          ["Overrides the organization's", names(overrides)],
          [
            restarts.length > 0 ? `Restarts ${count(restarts.length, 'workload')}` : 'Restarts',
            names(restarts) ?? 'Nothing',
          ],
        ]}
      />
      {waiting.length > 0 && (
        <Notice tone="warn">These get it only with their next restart: {listOf(waiting)}.</Notice>
      )}
      {stillSending.length > 0 && (
        <Notice tone="warn">
          These go on sending, through an endpoint of their own: {listOf(stillSending)}.
        </Notice>
      )}
    </>
  );
}

function names(all: readonly string[] = []): ReactNode {
  if (all.length === 0) return undefined;
  return (
    <ul>
      {all.slice(0, MOST_NAMED).map((name) => (
        <li key={name}>
          <code>{name}</code>
        </li>
      ))}
      {all.length > MOST_NAMED && (
        <li className="muted">and {(all.length - MOST_NAMED).toLocaleString('en')} more</li>
      )}
    </ul>
  );
}
