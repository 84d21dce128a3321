import type { TelemetryOptions } from '@outfall/client';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useSearchParams } from 'wouter';
import { client } from '../api/client.ts';
import { hrefOf } from '../shell/place.ts';

export const MAX_TAIL = 10_000;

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
