import { Component, type ReactNode } from 'react';
import { Link, Redirect, useLocation } from 'wouter';
import { useFollowScope } from '../api/follow-scope.ts';
import { useCaller } from '../session/caller.ts';
import { Failure, Notice } from '../ui/states.tsx';
import { Toasts } from '../ui/toast.tsx';
import { PAGES, type PageEntry } from './pages.ts';
import { hrefOf, levelOf, scopeOf } from './place.ts';
import { TopBar } from './top-bar.tsx';

export function Shell(): ReactNode {
  const caller = useCaller();
  const [, segment = '', id] = useLocation()[0].split('/');
  const scope = segment ? scopeOf(segment) : undefined;
  if (scope === undefined) return <Redirect to={hrefOf(caller.scope)} replace />;
  const pages = PAGES.filter(({ on }) => on.includes(levelOf(scope)));
  const page = pages.find((entry) => entry.id === id);
  return page ? <Frame scope={scope} page={page} pages={pages} /> : <Redirect to={hrefOf(scope)} replace />;
}

function Frame({ scope, page, pages }: { scope: string; page: PageEntry; pages: PageEntry[] }): ReactNode {
  const isRetrying = useFollowScope(scope);
  const linkTo = (entry: PageEntry): ReactNode => (
    <Link key={entry.id} href={hrefOf(scope, entry.id)} aria-current={entry === page ? 'page' : undefined}>
      <entry.icon />
      {entry.label}
    </Link>
  );
  return (
    <>
      <title>{`${page.label} · ${scope} · Outfall`}</title>
      <a className="skip" href="#content">
        Skip to the content
      </a>
      <TopBar scope={scope} page={page.id} />
      <div className="frame">
        <nav className="side" aria-label="Pages">
          {pages.filter(({ isSetting }) => !isSetting).map(linkTo)}
          <span className="side-group">Settings</span>
          {pages.filter(({ isSetting }) => isSetting).map(linkTo)}
        </nav>
        <main id="content" className="stack loose" tabIndex={-1}>
          {isRetrying && <Notice tone="warn">The connection to Outfall was lost. Trying again.</Notice>}
          <Boundary key={hrefOf(scope, page.id)}>
            <page.view scope={scope} />
          </Boundary>
        </main>
      </div>
      <Toasts />
    </>
  );
}

/** A page that fails to render leaves the others within reach. */
class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
