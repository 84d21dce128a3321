import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { hasCode } from './client.ts';

export const CALLER = 'caller';

/** The first word of a query's key says what refreshes it. */
export const LIVE = 'live';
/** Long lists of names, which few events change. */
export const NAMES = 'names';

export const cache = new QueryClient({
  defaultOptions: {
    // The client repeats what is worth repeating, and a server on loopback answers while offline.
    queries: { retry: false, networkMode: 'always', staleTime: 1000 },
    // A finished write is forgotten at once, with whatever credential it carried.
    mutations: { networkMode: 'always', gcTime: 0 },
  },
  queryCache: new QueryCache({
    onError: (error, { queryKey }) => queryKey[0] !== CALLER && checkSession(error),
  }),
  mutationCache: new MutationCache({ onError: checkSession }),
});

export function checkSession(error: unknown): void {
  if (hasCode(error, 'unauthenticated')) void refresh(CALLER);
}

export async function refresh(...kinds: string[]): Promise<void> {
  await Promise.all(kinds.map((kind) => cache.invalidateQueries({ queryKey: [kind] })));
}
