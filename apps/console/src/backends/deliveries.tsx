import { collect } from '@outfall/client';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { client } from '../api/client.ts';
import { Time } from '../ui/time.tsx';
import type { BackendProps } from './describe.ts';

const POLL_MS = 10_000;

/** What the collectors say that they sent. No event tells of that, so it is polled. */
export function Deliveries({ scope, backend }: BackendProps): ReactNode {
  const { data = [] } = useQuery({
    queryKey: ['deliveries', scope],
    queryFn: () => collect(client.deliveries(scope)),
    refetchInterval: POLL_MS,
  });
  const own = data
    .flatMap(({ pods }) => pods.flatMap((pod) => (pod.known ? pod.deliveries : [])))
    .filter((delivery) => delivery.backend === backend.name);
  if (own.length === 0) return null;

  const total = (field: 'sent' | 'failed'): string =>
    own.reduce((sum, delivery) => sum + delivery[field], 0).toLocaleString('en');
  const [lastError] = own
    .flatMap((delivery) => delivery.lastError ?? [])
    .sort((a, b) => b.at.localeCompare(a.at));
  return (
    <p className="muted small">
      {total('sent')} records sent and {total('failed')} failed since the pods started.
      {lastError && (
        <span className="bad-text">
          {' '}
          Last error, <Time at={lastError.at} />: {lastError.message}
        </span>
      )}
    </p>
  );
}
