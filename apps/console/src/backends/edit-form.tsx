import type { BackendView, SecretsEdit, SecretView } from '@outfall/client';
import { DEFAULT_BACKEND, keyOf, PROTOCOLS } from '@outfall/domain/browser';
import { type ReactNode, useState } from 'react';
import { client } from '../api/client.ts';
import { useSecrets } from '../api/queries.ts';
import { SaveForm } from '../saving/save-form.tsx';
import { Button } from '../ui/button.tsx';
import { Choices, Field, Tick } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';
import { AddForm } from './add-form.tsx';
import { TestResults, useConnectionTest } from './connection-test.tsx';
import { type BackendProps, providerOf, RATIO_HINT } from './describe.ts';

const EDITABLE = ['protocol', 'samplingRatio', 'endpoint'] as const;
type Settings = Record<(typeof EDITABLE)[number], string>;

interface Editing {
  readonly opened: Settings;
  readonly typed: Settings;
  /** Only what was changed here, so the rest goes on being inherited. An emptied field is unset. */
  readonly edit: SecretsEdit;
  change(changed: Partial<Settings>): void;
}

function useEditing({ name, endpoint, protocol, samplingRatio }: BackendView): Editing {
  const [opened] = useState<Settings>({
    endpoint: endpoint ?? '',
    protocol,
    samplingRatio: `${samplingRatio}`,
  });
  const [typed, setTyped] = useState(opened);
  const changed = EDITABLE.filter((setting) => typed[setting].trim() !== opened[setting]).map(
    (setting) => [keyOf(setting, name), typed[setting].trim()] as const,
  );
  const edit = {
    set: Object.fromEntries(changed.filter(([, value]) => value !== '')),
    unset: changed.filter(([, value]) => value === '').map(([key]) => key),
  };
  return { opened, typed, edit, change: (some) => setTyped({ ...typed, ...some }) };
}

export function RatioForm({ scope, backend }: BackendProps): ReactNode {
  const editing = useEditing(backend);
  return (
    <SaveForm
      title={`Sampling ratio of ${backend.name}`}
      scope={scope}
      values={editing.typed}
      send={(options) => client.saveSecrets(scope, editing.edit, options)}
    >
      <RatioField editing={editing} />
    </SaveForm>
  );
}

export function EditForm({ scope, backend }: BackendProps): ReactNode {
  const editing = useEditing(backend);
  const { opened, typed, edit, change } = editing;
  const [isReplacing, setReplacing] = useState(false);
  const [approvedFor, setApprovedFor] = useState<string>();
  const test = useConnectionTest(edit, () => client.testBackend(scope, backend.name, edit));
  const secrets = useSecrets(scope);
  if (isReplacing) return <AddForm scope={scope} replacing={backend} />;

  const origin = originOf(typed.endpoint);
  const movesCredential =
    backend.headerNames.length > 0 &&
    origin !== originOf(opened.endpoint) &&
    (origin !== '' ||
      mayInheritHost(backend, secrets.isSuccess && !secrets.isFetching ? secrets.data : undefined));
  return (
    <SaveForm
      title={`Edit ${backend.name}`}
      scope={scope}
      values={{ typed, approvedFor }}
      extraAction={test.button()}
      send={async (options) => {
        if (movesCredential && approvedFor !== origin)
          throw new Error(
            'The endpoint moves to another host. Replace the credential, or tick the box to keep it.',
          );
        return client.saveSecrets(scope, edit, options);
      }}
    >
      {Object.values(backend.sources).includes('project') && (
        <Notice tone="warn">What the project file sets outranks anything that is saved here.</Notice>
      )}
      <Field label="Endpoint" value={typed.endpoint} onChange={(endpoint) => change({ endpoint })} />
      {movesCredential && (
        <Tick
          label="Send the stored credential to this new host"
          value={approvedFor === origin}
          onChange={(on) => setApprovedFor(on ? origin : undefined)}
        />
      )}
      <Choices
        label="Protocol"
        options={providerOf(backend)?.protocols ?? PROTOCOLS}
        value={typed.protocol}
        onChange={(protocol) => change({ protocol })}
      />
      <RatioField editing={editing} />
      {backend.name === DEFAULT_BACKEND && (
        <Notice>This ratio also holds for every backend that has none of its own.</Notice>
      )}
      <p className="muted">
        A stored credential is never shown.{' '}
        <Button look="link" onPress={() => setReplacing(true)}>
          Replace the credential
        </Button>
      </p>
      <TestResults test={test} />
    </SaveForm>
  );
}

function RatioField({ editing: { typed, change } }: { editing: Editing }): ReactNode {
  return (
    <Field
      label="Sampling ratio"
      hint={`${RATIO_HINT} Leave it empty to inherit.`}
      value={typed.samplingRatio}
      onChange={(samplingRatio) => change({ samplingRatio })}
    />
  );
}

/** Whether unsetting the endpoint sends the database's own headers to the organization's. Not knowing is a yes. */
function mayInheritHost({ name, sources }: BackendView, secrets: readonly SecretView[] | undefined): boolean {
  return (
    (secrets?.some(({ key, overridesOrg }) => key === keyOf('endpoint', name) && overridesOrg) ?? true) &&
    Object.entries(sources).some(([setting, source]) => /headers$/i.test(setting) && source === 'db')
  );
}

/** Text that is no URL stands for itself, and so counts as another origin. */
function originOf(endpoint: string): string {
  return /^https?:\/\//i.test(endpoint.trim()) && URL.canParse(endpoint)
    ? new URL(endpoint).origin
    : endpoint.trim();
}
