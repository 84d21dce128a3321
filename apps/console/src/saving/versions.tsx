import { collect } from '@outfall/client';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { client } from '../api/client.ts';
import { useLive } from '../api/queries.ts';
import { Sentence } from '../history/sentence.tsx';
import { Button } from '../ui/button.tsx';
import { reveal } from '../ui/states.tsx';

/** Each scope's version when a form was opened. Nothing refreshes it, so a save in between is noticed. */
export function useVersions(scopes: readonly string[]): UseQueryResult<Map<string, number>> {
  const versionOf = async (scope: string): Promise<[string, number]> => [
    scope,
    (await client.saveSecrets(scope, {}, { dryRun: true })).version,
  ];
  return useQuery({
    queryKey: ['versions', ...scopes],
    queryFn: async () => new Map(await Promise.all(scopes.map(versionOf))),
    staleTime: Infinity,
    gcTime: 0,
  });
}

export function StaleNotice({ scope, onReview }: { scope: string; onReview(): void }): ReactNode {
  const { data: [latest] = [] } = useLive(['latest save', scope], () =>
    collect(client.history(scope, { type: 'secrets.changed', pageSize: 1 }), 1),
  );
  return (
    <div className="notice warn stack tight" role="alert" key={latest?.position} ref={reveal}>
      <strong>Someone else saved first, so nothing was changed.</strong>
      {latest && <Sentence event={latest} />}
      <div>
        <Button onPress={onReview}>Review on top of their change</Button>
      </div>
    </div>
  );
}
