import { count } from '@outfall/wording';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { client } from '../api/client.ts';
import { useOrganizations } from '../api/queries.ts';
import { useMayAct } from '../session/caller.ts';
import { hrefOf, type PageProps } from '../shell/place.ts';
import { Row, Section } from '../ui/layout.tsx';
import { PagedRows } from '../ui/paged.tsx';
import { Badge, Loaded } from '../ui/states.tsx';
import { Create } from './create.tsx';

export function Organizations({ scope }: PageProps): ReactNode {
  const create = useMayAct(scope) && (
    <Create noun="organization" send={(name) => client.createOrganization({ name })} />
  );
  return (
    <Section title="Organizations" actions={create}>
      <Loaded query={useOrganizations()}>
        {(all) => (
          <PagedRows
            items={all}
            noun="organizations"
            textOf={({ name }) => name}
            empty="An organization holds databases, and the settings that they share."
          >
            {({ name, uri, plan, databases }) => (
              <Row key={uri} title={<Link href={hrefOf(uri)}>{name}</Link>} actions={<Badge>{plan}</Badge>}>
                {count(databases, 'database')}
              </Row>
            )}
          </PagedRows>
        )}
      </Loaded>
    </Section>
  );
}
