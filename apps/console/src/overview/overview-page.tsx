import { parseUri } from '@outfall/domain/browser';
import type { ReactNode } from 'react';
import type { PageProps } from '../shell/place.ts';
import { Page } from '../ui/layout.tsx';
import { Databases } from './databases.tsx';
import { Organizations } from './organizations.tsx';
import { Rollouts } from './rollouts.tsx';
import { SignalMap } from './signal-map.tsx';
import { Workloads } from './workloads.tsx';

export function OverviewPage({ scope }: PageProps): ReactNode {
  const { organization, database } = parseUri(scope);
  const List = database ? Workloads : organization ? Databases : Organizations;
  return (
    <Page title={database ?? organization ?? 'Fleet'} about={organization && <code>{scope}</code>}>
      {organization && <SignalMap scope={scope} />}
      <List scope={scope} />
      <Rollouts scope={scope} />
    </Page>
  );
}
