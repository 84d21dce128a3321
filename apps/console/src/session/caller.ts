import type { CallerView } from '@outfall/client';
import { covers, holdsRole, parseUri } from '@outfall/domain/browser';
import { createContext, use } from 'react';

export const CallerContext = createContext<CallerView | undefined>(undefined);

export function useCaller(): CallerView {
  return use(CallerContext) as CallerView;
}

/** Only decides what is offered. The server decides what is allowed. */
export function useMayAct(uri: string): boolean {
  const { role, scope } = useCaller();
  return holdsRole(role, 'admin') && covers(parseUri(scope), parseUri(uri));
}
