import { Fragment, type ReactNode, useId } from 'react';

interface Titled {
  readonly title: string;
  readonly about?: ReactNode;
  readonly actions?: ReactNode;
  readonly children: ReactNode;
}

export function Page({ title, about, actions, children }: Titled): ReactNode {
  return (
    <>
      <header className="page-head">
        <div>
          <h1>{title}</h1>
          {about && <p className="muted">{about}</p>}
        </div>
        {actions}
      </header>
      {children}
    </>
  );
}

export function Section({ title, about, actions, children }: Titled): ReactNode {
  const id = useId();
  return (
    <section className="stack tight" aria-labelledby={id}>
      <div className="row spread">
        <div>
          <h2 id={id}>{title}</h2>
          {about && <p className="muted">{about}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** One item of a `rows` list. On a phone, the actions wrap below it. */
export function Row({
  title,
  children,
  actions,
}: {
  title: ReactNode;
  children?: ReactNode;
  actions?: ReactNode;
}): ReactNode {
  return (
    <li className="list-row">
      <div className="list-main">
        <div className="row">{title}</div>
        {children && <div className="muted small">{children}</div>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </li>
  );
}

/** Names and values. A fact without a value is left out. */
export function Facts({ of }: { of: readonly (readonly [string, ReactNode])[] }): ReactNode {
  return (
    <dl className="facts">
      {of.map(
        ([name, value]) =>
          value && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
