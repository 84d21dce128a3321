import type { BackendView } from '@outfall/client';
import {
  backendOfKey,
  findProvider,
  PROVIDERS,
  type ProviderForm,
  providerKeysWithPlaceholders,
  Refusal,
} from '@outfall/domain/browser';
import { secretSetCommand } from '@outfall/wording';
import { type ReactNode, useState } from 'react';
import { client } from '../api/client.ts';
import { useBackends, useSecrets } from '../api/queries.ts';
import { SaveForm } from '../saving/save-form.tsx';
import { useMayAct } from '../session/caller.ts';
import { levelOf, organizationOf } from '../shell/place.ts';
import { Copyable } from '../ui/copyable.tsx';
import { Choices, Field } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';
import { TestResults, useConnectionTest } from './connection-test.tsx';
import { RATIO_HINT } from './describe.ts';
import { type Answers, blankAnswers, ProviderFields } from './provider-fields.tsx';

/** With `replacing`, it starts from that backend's settings, and lacks only the credential. */
export function AddForm({ scope, replacing }: { scope: string; replacing?: BackendView }): ReactNode {
  const [answers, setAnswers] = useState(() => (replacing ? answersOf(replacing) : blankAnswers('grafana')));
  const [target, setTarget] = useState(scope);
  const organization = organizationOf(scope);
  const mayChoose = useMayAct(organization) && organization !== scope;

  const provider = findProvider(answers.provider);
  const name = answers.name.trim() || provider.backendName;
  const { name: _, ...form } = answers;
  const test = useConnectionTest({ answers, target }, () => client.testBackend(target, name, { form }));
  const change = (changed: Partial<Answers>): void => setAnswers({ ...answers, ...changed });
  const logsNotice = (
    <Notice>{name.toUpperCase()} will receive the pods' logs, as well as their metrics and traces.</Notice>
  );

  return (
    <SaveForm
      title={replacing ? `Replace ${replacing.name}` : 'Add a backend'}
      scope={target}
      scopes={mayChoose ? [scope, organization] : [scope]}
      values={{ answers, target }}
      summary={logsNotice}
      extraAction={test.button()}
      send={(options) => client.addBackend(target, name, form, options)}
    >
      {/* Another provider starts afresh, so that one vendor's credential is never sent to the next. */}
      <Choices
        label="Provider"
        options={PROVIDERS}
        value={provider.id}
        onChange={(id) => setAnswers({ ...blankAnswers(id), name: replacing?.name ?? '' })}
      />
      <ProviderFields answers={answers} onChange={change} />
      <div className="pair">
        <Field
          label="Sampling ratio"
          placeholder="Inherited, or 0.1"
          hint={RATIO_HINT}
          value={answers.samplingRatio}
          onChange={(samplingRatio) => change({ samplingRatio })}
        />
        <Field
          label="Name"
          placeholder={provider.backendName}
          hint="Tells two accounts with one provider apart."
          value={answers.name}
          onChange={(typed) => change({ name: typed })}
        />
      </div>
      {mayChoose && (
        <Choices
          label="Add it to"
          options={[
            { id: scope, label: 'This database' },
            { id: organization, label: 'The whole organization' },
          ]}
          value={target}
          onChange={setTarget}
        />
      )}
      <NameInUse scope={target} name={name} />
      {logsNotice}
      <EquivalentCommand scope={target} form={{ ...form, name }} />
      <TestResults test={test} />
    </SaveForm>
  );
}

function answersOf({
  name,
  provider = 'otlp',
  endpoint,
  protocol,
  samplingRatio,
  sources,
}: BackendView): Answers {
  const region = findProvider(provider).regions.find((known) => known.endpoint === endpoint);
  return {
    ...blankAnswers(provider),
    ...(region ? { region: region.id } : { endpoint: endpoint ?? '' }),
    ...(findProvider(provider).protocols.includes(protocol) && { protocol }),
    name,
    samplingRatio: sources.samplingRatio === 'default' ? '' : `${samplingRatio}`,
  };
}

function NameInUse({ scope, name }: { scope: string; name: string }): ReactNode {
  const existing = useBackends(scope).data?.find(
    (backend) => backend.name.toUpperCase() === name.toUpperCase(),
  );
  const secrets = useSecrets(scope).data ?? [];
  if (!existing) return null;
  const overrides =
    levelOf(scope) === 'database' &&
    secrets.some(
      (secret) =>
        backendOfKey(secret.key) === existing.name && (secret.scope === 'org' || secret.overridesOrg),
    );
  return (
    <Notice tone="warn">
      {overrides
        ? `This overrides the organization's ${existing.name}, for this database only.`
        : `This replaces every setting of the ${existing.name} that ${scope} has.`}
    </Notice>
  );
}

function EquivalentCommand({ scope, form }: { scope: string; form: ProviderForm }): ReactNode {
  let shown: ReactNode;
  try {
    shown = (
      <Copyable
        label="Equivalent command"
        text={secretSetCommand(scope, providerKeysWithPlaceholders(form).keys)}
      />
    );
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    shown = <Notice>{error.message}</Notice>;
  }
  return (
    <div className="field">
      <span className="label">The same from a terminal</span>
      {shown}
    </div>
  );
}
