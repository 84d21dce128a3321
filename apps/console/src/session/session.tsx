import type { CallerView } from '@outfall/client';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { CALLER } from '../api/cache.ts';
import { CSRF_KEY, client, hasCode } from '../api/client.ts';
import { Failure } from '../ui/states.tsx';
import { CallerContext } from './caller.ts';
import { SignIn } from './sign-in.tsx';

/** Why the link in the address did not work, if there was one. */
const linkFailure = redeemLink();

// A link that is pasted into an open console changes only the fragment, which loads nothing.
addEventListener('hashchange', () => linkCode() && location.reload());
// Another tab has signed out.
addEventListener('storage', ({ key }) => key === CSRF_KEY && location.reload());

export function Session({ children }: { children: ReactNode }): ReactNode {
  const query = useQuery({ queryKey: [CALLER], queryFn: readSession });
  if (query.data?.caller) return <CallerContext value={query.data.caller}>{children}</CallerContext>;
  if (query.data) return <SignIn problem={query.data.problem} />;
  return (
    <main className="centred">{query.error && <Failure error={query.error} retry={query.refetch} />}</main>
  );
}

/** Loading the page anew leaves nothing of the session in memory. */
export async function signOut(): Promise<void> {
  await client.signOut();
  localStorage.removeItem(CSRF_KEY);
  location.assign('/console/');
}

async function readSession(): Promise<{ caller?: CallerView; problem?: Error }> {
  const problem = await linkFailure;
  try {
    return { caller: await client.me() };
  } catch (error) {
    if (hasCode(error, 'unauthenticated')) return { problem };
    throw error;
  }
}

function linkCode(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get('link');
}

async function redeemLink(): Promise<Error | undefined> {
  const link = linkCode();
  if (!link) return undefined;
  history.replaceState(null, '', location.pathname + location.search);
  // Anyone can make a link, so none may move a signed-in user to another tenant's scope unasked.
  const present = await client.me().catch(() => undefined);
  if (present) {
    if (!confirm(`You are signed in as ${present.actor}. Switch to the token that made this link?`))
      return undefined;
    await client.signOut();
  }
  return client.signIn({ link }).then(
    () => undefined,
    (error: Error) => error,
  );
}
