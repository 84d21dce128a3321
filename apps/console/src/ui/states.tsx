import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Button } from './button.tsx';

export type Tone = 'neutral' | 'good' | 'warn' | 'bad' | 'info';

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      {children}
    </div>
  );
}

/** It may appear at the end of a long form, so it brings itself into sight. */
export function Problem({ error }: { error: Error | null | undefined }): ReactNode {
  return (
    error && (
      <div className="notice bad" role="alert" ref={reveal}>
        {error.message}
      </div>
    )
  );
}

export function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry(): unknown }): ReactNode {
  return (
    <div className="empty" role="alert">
      <strong>This could not be loaded</strong>
      <p className="muted">{error.message}</p>
      <Button onPress={() => retry()}>Try again</Button>
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      <div />
      <div />
      <div />
    </div>
  );
}

interface LoadedProps<Data> {
  readonly query: Pick<UseQueryResult<Data>, 'data' | 'error'> & { refetch(): unknown };
  children(data: Data): ReactNode;
}

/** A refresh that fails keeps what is shown, and with it any form that is open. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  if (data === undefined) return error ? <Failure error={error} retry={refetch} /> : <Loading />;
  return (
    <>
      {error && <Notice tone="warn">This may be out of date. {error.message}</Notice>}
      {children(data)}
    </>
  );
}
