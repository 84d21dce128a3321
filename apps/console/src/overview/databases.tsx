import type { DatabaseSummary } from '@outfall/client';
import { count } from '@outfall/wording';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { client } from '../api/client.ts';
import { useDatabase, useDatabases } from '../api/queries.ts';
import { useMayAct } from '../session/caller.ts';
import { hrefOf, type PageProps } from '../shell/place.ts';
import { Row, Section } from '../ui/layout.tsx';
import { PagedRows } from '../ui/paged.tsx';
import { Badge, Loaded } from '../ui/states.tsx';
import { Create } from './create.tsx';
import { RestartPending, WorkloadActions } from './workload-actions.tsx';
import { StateBadge } from './workloads.tsx';

/** Each row asks what its workloads run, so a page is short. */
const PAGE_SIZE = 15;

export function Databases({ scope }: PageProps): ReactNode {
  const query = useDatabases(scope);
  const actions = useMayAct(scope) && (
    <div className="row">
      {Boolean(query.data?.length) && <RestartPending scope={scope} />}
      <Create noun="database" send={(name) => client.createDatabase(scope, name)} />
    </div>
  );
  return (
    <Section title="Databases" actions={actions}>
      <Loaded query={query}>
        {(all) => (
          <PagedRows
            items={all}
            noun="databases"
            size={PAGE_SIZE}
            textOf={({ name }) => name}
            empty="A new database inherits the organization's backends and secrets."
          >
            {(database) => <DatabaseRow key={database.uri} {...database} />}
          </PagedRows>
        )}
      </Loaded>
    </Section>
  );
}

function DatabaseRow({ name, uri, state, services }: DatabaseSummary): ReactNode {
  const { data, error } = useDatabase(uri);
  const pending = data?.workloads.filter((workload) => workload.pending).length ?? 0;
  const failed = data?.workloads.filter(({ failure }) => failure).length ?? 0;
  const title = (
    <>
      <Link href={hrefOf(uri)}>{name}</Link>
      <StateBadge state={state} />
      {pending > 0 && <Badge tone="warn">{pending} pending</Badge>}
      {failed > 0 && <Badge tone="bad">{failed} failed</Badge>}
    </>
  );
  return (
    <Row title={title} actions={<WorkloadActions uri={uri} state={state} />}>
      {error?.message ?? (services > 0 ? count(services, 'service') : 'No services')}
    </Row>
  );
}
