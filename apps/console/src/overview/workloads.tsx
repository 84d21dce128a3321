import type { WorkloadView } from '@outfall/client';
import { count, shortRevision } from '@outfall/wording';
import type { ReactNode } from 'react';
import { client } from '../api/client.ts';
import { useDatabase } from '../api/queries.ts';
import { useMayAct } from '../session/caller.ts';
import type { PageProps } from '../shell/place.ts';
import { Row, Section } from '../ui/layout.tsx';
import { PagedRows } from '../ui/paged.tsx';
import { Badge, Loaded } from '../ui/states.tsx';
import { Create } from './create.tsx';
import { RestartPending, WorkloadActions } from './workload-actions.tsx';

export function Workloads({ scope }: PageProps): ReactNode {
  const query = useDatabase(scope);
  const actions = useMayAct(scope) && (
    <div className="row">
      {query.data?.workloads.some(({ pending }) => pending) && <RestartPending scope={scope} />}
      <Create noun="service" send={(name) => client.createService(scope, name)} />
    </div>
  );
  return (
    <Section title="Workloads" actions={actions}>
      <Loaded query={query}>
        {({ workloads }) => (
          <PagedRows items={workloads} noun="workloads" textOf={({ name }) => name}>
            {(workload) => <WorkloadRow key={workload.uri} {...workload} />}
          </PagedRows>
        )}
      </Loaded>
    </Section>
  );
}

export function StateBadge({ state }: Pick<WorkloadView, 'state'>): ReactNode {
  return state === 'running' ? <Badge tone="good">Running</Badge> : <Badge>Stopped</Badge>;
}

function WorkloadRow(workload: WorkloadView): ReactNode {
  const { kind, name, uri, state, revision, latestRevision, pending, held, restarts, pods, failure, detail } =
    workload;
  const title = (
    <>
      <strong>{name}</strong>
      <span className="muted">{kind}</span>
      <StateBadge state={state} />
      {pending && <Badge tone="warn">{held ? 'Waiting for a restart' : 'Pending'}</Badge>}
    </>
  );
  const facts = [
    revision && `Runs ${shortRevision(revision)}`,
    latestRevision && latestRevision !== revision && `Next ${shortRevision(latestRevision)}`,
    pods.length > 0 && `${pods.filter(({ ready }) => ready).length} of ${count(pods.length, 'pod')} ready`,
    count(restarts, 'restart'),
    detail,
  ];
  return (
    <Row title={title} actions={<WorkloadActions uri={uri} state={state} />}>
      {facts.filter(Boolean).join(' · ')}
      {failure && <p className="bad-text">Failed: {failure}</p>}
    </Row>
  );
}
