import { listOf } from '@outfall/wording';
import type { ReactNode } from 'react';
import { useDatabase } from '../api/queries.ts';
import { RestartPending } from '../overview/workload-actions.tsx';
import { useMayAct } from '../session/caller.ts';
import type { PageProps } from '../shell/place.ts';
import { Notice } from '../ui/states.tsx';

export function PendingNotice({ scope }: PageProps): ReactNode {
  const mayAct = useMayAct(scope);
  const waiting = useDatabase(scope).data?.workloads.filter(({ held, pending }) => held && pending) ?? [];
  if (waiting.length === 0) return null;
  return (
    <Notice tone="warn">
      <div className="row spread">
        <span>Saved settings wait for a restart of {listOf(waiting.map(({ name }) => name))}.</span>
        {mayAct && <RestartPending scope={scope} />}
      </div>
    </Notice>
  );
}
