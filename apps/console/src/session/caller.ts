import type { CallerView } from '@outfall/client';
import { holdsRole, parseUri } from '@outfall/domain/browser';
import { createContext, use } from 'react';

export const CallerContext = createContext<CallerView | undefined>(undefined);

export function useCaller(): CallerView {
  return use(CallerContext) as CallerView;
}

/** Only decides what is offered. The server decides what is allowed. */
export function mayAct(caller: CallerView, uri: string): boolean {
  const [own, target] = [parseUri(caller.scope), parseUri(uri)];
  return (
    holdsRole(caller.role, 'admin') &&
    (own.organization ?? target.organization) === target.organization &&
    (own.database ?? target.database) === target.database
  );
}

export function useMayAct(uri: string): boolean {
  return mayAct(useCaller(), uri);
}
