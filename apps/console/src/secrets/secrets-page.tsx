import type { SecretView } from '@outfall/client';
import { backendOfKey } from '@outfall/domain/browser';
import type { ReactNode } from 'react';
import { client } from '../api/client.ts';
import { useSecrets } from '../api/queries.ts';
import { PendingNotice } from '../backends/pending-notice.tsx';
import { SaveForm } from '../saving/save-form.tsx';
import { useMayAct } from '../session/caller.ts';
import { levelOf, type PageProps } from '../shell/place.ts';
import { Adds, Opens } from '../ui/dialog.tsx';
import { Page, Row } from '../ui/layout.tsx';
import { PagedRows } from '../ui/paged.tsx';
import { Badge, Loaded } from '../ui/states.tsx';
import { SecretsForm } from './secrets-form.tsx';

export function SecretsPage({ scope }: PageProps): ReactNode {
  const add = useMayAct(scope) && (
    <Adds label="Add secrets">
      <SecretsForm scope={scope} />
    </Adds>
  );
  return (
    <Page
      title="Secrets"
      about="Values are write-only. A backend's keys configure the collector, and the others become the application's environment."
      actions={add}
    >
      {levelOf(scope) === 'database' && <PendingNotice scope={scope} />}
      <Loaded query={useSecrets(scope)}>
        {(secrets) => (
          <PagedRows
            items={secrets}
            noun="secrets"
            textOf={({ key }) => key}
            empty="A secret such as OPENAI_API_KEY reaches the pods when they restart."
          >
            {(secret) => <SecretRow key={secret.key} scope={scope} secret={secret} />}
          </PagedRows>
        )}
      </Loaded>
    </Page>
  );
}

function SecretRow({ scope, secret }: { scope: string; secret: SecretView }): ReactNode {
  const { key, overridesOrg } = secret;
  const isInherited = secret.scope === 'org' && levelOf(scope) === 'database';
  const backend = backendOfKey(key);
  const verb = isInherited ? 'Override' : 'Replace';
  const title = (
    <>
      <code>{key}</code>
      {isInherited && <Badge>Organization</Badge>}
      {overridesOrg && <Badge tone="info">Overrides the organization</Badge>}
    </>
  );
  const actions = useMayAct(scope) && (
    <>
      <Opens label={verb} aria-label={`${verb} ${key}`}>
        <SecretsForm scope={scope} fixedKey={key} />
      </Opens>
      {!isInherited && (
        <Opens label="Delete" aria-label={`Delete ${key}`}>
          <SaveForm
            title={`Delete ${key}?`}
            verb="Delete"
            scope={scope}
            summary={overridesOrg && <p>The organization's value takes its place.</p>}
            send={(options) => client.saveSecrets(scope, { unset: [key] }, options)}
          />
        </Opens>
      )}
    </>
  );
  return (
    <Row title={title} actions={actions}>
      {backend ? `Backend ${backend}` : 'Environment variable'}
    </Row>
  );
}
