import type { TelemetryPage } from '@outfall/client';
import type { UseQueryResult } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { useDatabase } from '../api/queries.ts';
import { Button } from '../ui/button.tsx';
import { Dropdown } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';
import { MAX_TAIL, useSelection } from './selection.ts';

const WINDOWS = [
  { id: '10m', label: 'Last 10 minutes' },
  { id: '1h', label: 'Last hour' },
  { id: '1d', label: 'Last day' },
  { id: '7d', label: 'Last 7 days' },
];
const TAILS = [200, 1000, MAX_TAIL].map((tail) => ({
  id: `${tail}`,
  label: `Newest ${tail.toLocaleString('en')}`,
}));

interface Props {
  readonly scope: string;
  readonly query: UseQueryResult<TelemetryPage<unknown>>;
}

export function SelectionBar({ scope, query }: Props): ReactNode {
  const [params, setParams] = useSearchParams();
  const { workload, since, tail } = useSelection(scope);
  const workloads = useDatabase(scope).data?.workloads.map(({ uri, name, kind }) => ({
    id: uri,
    label: `${name} (${kind})`,
  }));
  const choose = (name: string, value: string): void =>
    setParams({ ...Object.fromEntries(params), [name]: value });
  return (
    <>
      <div className="filters">
        <Dropdown
          label="Workload"
          options={workloads ?? [workload]}
          value={workload}
          onChange={(uri) => choose('service', uri.slice(scope.length + 1))}
        />
        <Dropdown label="Window" options={WINDOWS} value={since} onChange={(id) => choose('since', id)} />
        <Dropdown label="At most" options={TAILS} value={`${tail}`} onChange={(id) => choose('tail', id)} />
        <div>
          <Button isPending={query.isFetching} onPress={() => query.refetch()}>
            <RefreshCw />
            Refresh
          </Button>
        </div>
      </div>
      {query.data?.notice && <Notice tone="warn">{query.data.notice}</Notice>}
    </>
  );
}
