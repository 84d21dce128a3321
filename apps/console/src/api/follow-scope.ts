import { useEffect, useState, useSyncExternalStore } from 'react';
import { checkSession, LIVE, NAMES, refresh } from './cache.ts';
import { client } from './client.ts';

const CALM_MS = 700;
const CHANGES_NAMES = /^outfall\.(organization|database|service|plan)\./;

/** Refreshes the page as the scope's events arrive. Answers with whether it is waiting out an outage. */
export function useFollowScope(scope: string): boolean {
  const [isRetrying, setRetrying] = useState(false);
  // A browser has six connections to a host, so a tab in the background gives its own up.
  const visible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);

  useEffect(() => {
    if (!visible) return;
    const leaving = new AbortController();
    follow(scope, leaving.signal, setRetrying).catch((error) => {
      setRetrying(false);
      checkSession(error);
      void refresh(LIVE, NAMES);
    });
    return () => leaving.abort();
  }, [scope, visible]);
  return isRetrying;
}

async function follow(
  scope: string,
  signal: AbortSignal,
  setRetrying: (isRetrying: boolean) => void,
): Promise<void> {
  const stale = new Set<string>();
  let draining = false;

  /** One refresh at a time, so a rollout of thousands costs no more than a single restart. */
  async function drain(): Promise<void> {
    draining = true;
    while (stale.size > 0 && !signal.aborted) {
      const kinds = [...stale];
      stale.clear();
      await refresh(...kinds);
      await new Promise((resolve) => setTimeout(resolve, CALM_MS));
    }
    draining = false;
  }

  for await (const message of client.follow(scope, { signal, onOutage: () => setRetrying(true) })) {
    setRetrying(false);
    stale.add(LIVE);
    if (message.kind !== 'event' || CHANGES_NAMES.test(message.event.type)) stale.add(NAMES);
    if (!draining) void drain();
  }
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}
