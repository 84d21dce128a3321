import type { TelemetryOptions, TelemetryPage } from '@outfall/client';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { client } from '../api/client.ts';
import { useDatabase } from '../api/queries.ts';
import { hrefOf } from '../shell/place.ts';
import { Button } from '../ui/button.tsx';
import { Dropdown } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';

export const MAX_TAIL = 10_000;

const WINDOWS = [
  { id: '10m', label: 'Last 10 minutes' },
  { id: '1h', label: 'Last hour' },
  { id: '1d', label: 'Last day' },
  { id: '7d', label: 'Last 7 days' },
];
const TAILS = [200, 1000, MAX_TAIL].map((tail) => ({
  id: `${tail}`,
  label: `Newest ${tail.toLocaleString('en')}`,
}));

/** What is being read. It lives in the address, so that a view can be shared. */
export interface Selection extends Required<Pick<TelemetryOptions, 'since' | 'tail'>> {
  readonly workload: string;
  readonly trace?: string;
  /** The same selection on another page, with or without a trace. */
  href(page: 'logs' | 'traces', trace?: string): string;
}

export function useSelection(scope: string): Selection {
  const [params] = useSearchParams();
  const service = params.get('service');
  return {
    workload: service ? `${scope}/${service}` : scope,
    since: params.get('since') ?? '1h',
    tail: Number(params.get('tail') ?? 1000),
    trace: params.get('trace') ?? undefined,
    href(page, trace) {
      const next = new URLSearchParams(params);
      if (trace) next.set('trace', trace);
      else next.delete('trace');
      return `${hrefOf(scope, page)}?${next}`;
    },
  };
}

type Read<Kind extends 'logs' | 'spans'> = Awaited<ReturnType<(typeof client)[Kind]>>;

/** Read only when asked for: CloudWatch allows a whole account few reads a second. */
export function useTelemetry<Kind extends 'logs' | 'spans'>(
  kind: Kind,
  { workload, since, tail, trace }: Selection,
): UseQueryResult<Read<Kind>> {
  return useQuery({
    queryKey: [kind, workload, since, tail, trace],
    queryFn: async () => (await client[kind](workload, { since, tail, trace })) as Read<Kind>,
    refetchOnWindowFocus: false,
    structuralSharing: false,
    gcTime: 60_000,
  });
}

interface Props {
  readonly scope: string;
  readonly query: UseQueryResult<TelemetryPage<unknown>>;
}

export function SelectionBar({ scope, query }: Props): ReactNode {
  const [params, setParams] = useSearchParams();
  const { workload, since, tail } = useSelection(scope);
  const workloads = useDatabase(scope).data?.workloads.map(({ uri, name, kind }) => ({
    id: uri,
    label: `${name} (${kind})`,
  }));
  const choose = (name: string, value: string): void =>
    setParams({ ...Object.fromEntries(params), [name]: value });
  return (
    <>
      <div className="filters">
        <Dropdown
          label="Workload"
          options={workloads ?? [workload]}
          value={workload}
          onChange={(uri) => choose('service', uri.slice(scope.length + 1))}
        />
        <Dropdown label="Window" options={WINDOWS} value={since} onChange={(id) => choose('since', id)} />
        <Dropdown label="At most" options={TAILS} value={`${tail}`} onChange={(id) => choose('tail', id)} />
        <div>
          <Button isPending={query.isFetching} onPress={() => query.refetch()}>
            <RefreshCw />
            Refresh
          </Button>
        </div>
      </div>
      {query.data?.notice && <Notice tone="warn">{query.data.notice}</Notice>}
    </>
  );
}
