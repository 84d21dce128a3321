import { BUILTIN_BACKEND } from '@outfall/domain/browser';
import type { ReactNode } from 'react';
import { useBackends } from '../api/queries.ts';
import { useMayAct } from '../session/caller.ts';
import { levelOf, type PageProps } from '../shell/place.ts';
import { Adds } from '../ui/dialog.tsx';
import { Page } from '../ui/layout.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { AddForm } from './add-form.tsx';
import { BackendCard, BuiltinCard } from './backend-card.tsx';
import { builtinFirst } from './describe.ts';
import { PendingNotice } from './pending-notice.tsx';

export function BackendsPage({ scope }: PageProps): ReactNode {
  const isDatabase = levelOf(scope) === 'database';
  const add = useMayAct(scope) && (
    <Adds label="Add backend">
      <AddForm scope={scope} />
    </Adds>
  );
  const about = isDatabase
    ? "Where this database's logs, metrics and traces go. Its own settings replace the organization's, one at a time."
    : "Where every database's logs, metrics and traces go, unless it overrides a setting.";
  return (
    <Page title="Telemetry backends" about={about} actions={add}>
      {isDatabase && <PendingNotice scope={scope} />}
      <Loaded query={useBackends(scope)}>
        {(backends) => (
          <div className="stack">
            {builtinFirst(backends).map((backend) => {
              const Card = backend.name === BUILTIN_BACKEND ? BuiltinCard : BackendCard;
              return <Card key={backend.name} scope={scope} backend={backend} />;
            })}
            {backends.length === 1 && (
              <Empty title="No backends added">
                Send telemetry to Grafana Cloud, Datadog, Honeycomb or any OTLP endpoint as well.
              </Empty>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
