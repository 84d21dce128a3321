import type { BackendView } from '@outfall/client';
import { backendOfKey } from '@outfall/domain/browser';
import type { ReactNode } from 'react';
import { client } from '../api/client.ts';
import { useSecrets } from '../api/queries.ts';
import { SaveForm } from '../saving/save-form.tsx';
import { useMayAct } from '../session/caller.ts';
import { levelOf } from '../shell/place.ts';
import { Opens } from '../ui/dialog.tsx';
import { Badge, Notice } from '../ui/states.tsx';
import { BackendFacts, BuiltinFacts } from './backend-facts.tsx';
import { TestResults, useConnectionTest } from './connection-test.tsx';
import { Deliveries } from './deliveries.tsx';
import { type BackendProps, kindOf } from './describe.ts';
import { EditForm, RatioForm } from './edit-form.tsx';

export function BuiltinCard({ scope, backend }: BackendProps): ReactNode {
  return (
    <article className="card stack tight" aria-label={backend.name}>
      <div className="row spread">
        <Title backend={backend} />
        {useMayAct(scope) && (
          <Opens look="link" label="Set its sampling ratio">
            <RatioForm scope={scope} backend={backend} />
          </Opens>
        )}
      </div>
      <BuiltinFacts backend={backend} />
    </article>
  );
}

export function BackendCard({ scope, backend }: BackendProps): ReactNode {
  const { name, active, problem } = backend;
  const test = useConnectionTest(backend, () => client.testBackend(scope, name));
  const own =
    useSecrets(scope).data?.filter((secret) => secret.scope === 'db' && backendOfKey(secret.key) === name) ??
    [];
  const isInherited =
    Object.values(backend.sources).includes('org') || own.some(({ overridesOrg }) => overridesOrg);
  const isDatabase = levelOf(scope) === 'database';
  const switchesOff = isDatabase && isInherited && (
    <p>It is switched off for this database only. The organization keeps it.</p>
  );
  return (
    <article className="card stack tight" aria-label={name}>
      <div className="row spread">
        <Title backend={backend} />
        {useMayAct(scope) && (
          <div className="row">
            {active && test.button('Test')}
            <Opens label="Edit">
              <EditForm scope={scope} backend={backend} />
            </Opens>
            {isInherited && own.length > 0 && (
              <Opens label="Inherit">
                <SaveForm
                  title={`Use the organization's ${name}?`}
                  scope={scope}
                  summary={<p>This database's own settings of it are unset.</p>}
                  send={(options) => client.saveSecrets(scope, { unset: own.map(({ key }) => key) }, options)}
                />
              </Opens>
            )}
            <Opens label="Remove">
              <SaveForm
                title={`Remove ${name}?`}
                verb="Remove"
                scope={scope}
                summary={switchesOff}
                send={(options) => client.removeBackend(scope, name, options)}
              />
            </Opens>
          </div>
        )}
      </div>
      {problem && <Notice tone="warn">{problem}</Notice>}
      <BackendFacts backend={backend} />
      {isDatabase && active && <Deliveries scope={scope} backend={backend} />}
      <TestResults test={test} />
    </article>
  );
}

function Title({ backend }: { backend: BackendView }): ReactNode {
  return (
    <div className="row">
      <h2>{backend.name}</h2>
      <span className="muted">{kindOf(backend)}</span>
      {backend.active ? <Badge tone="good">Active</Badge> : <Badge tone="warn">Inactive</Badge>}
    </div>
  );
}
