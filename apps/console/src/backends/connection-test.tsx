import type { BackendTest } from '@outfall/client';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Button } from '../ui/button.tsx';
import { Badge, Problem, reveal } from '../ui/states.tsx';

interface ConnectionTest {
  readonly results?: BackendTest['results'];
  readonly error?: Error | null;
  button(label?: string): ReactNode;
}

/** A result is shown only as long as `settings` are the ones that it was made with. */
export function useConnectionTest(settings: object, send: () => Promise<BackendTest>): ConnectionTest {
  const present = JSON.stringify(settings);
  const test = useMutation({ mutationFn: (_tested: string) => send() });
  return {
    ...(test.variables === present && { results: test.data?.results, error: test.error }),
    button: (label = 'Test connection') => (
      <Button isPending={test.isPending} onPress={() => test.mutate(present)}>
        {label}
      </Button>
    ),
  };
}

export function TestResults({ test: { results, error } }: { test: ConnectionTest }): ReactNode {
  if (!results) return <Problem error={error} />;
  return (
    <div className="notice neutral stack tight" role="status" aria-label="Connection test" ref={reveal}>
      {results.map(({ signal, outcome, message, durationMs }) => (
        <div key={signal} className="test-result">
          <span className="capital">{signal}</span>
          <Badge tone={outcome === 'accepted' ? 'good' : 'bad'}>{outcome.replaceAll('_', ' ')}</Badge>
          <span className="muted">{outcome === 'accepted' ? `${Math.round(durationMs)} ms` : message}</span>
        </div>
      ))}
    </div>
  );
}
