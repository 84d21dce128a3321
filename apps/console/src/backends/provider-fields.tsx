import { findProvider } from '@outfall/domain/browser';
import type { ReactNode } from 'react';
import { Choices, Dropdown, Field } from '../ui/fields.tsx';

/** What has been typed. Empty text counts as left out. */
export interface Answers {
  readonly provider: string;
  readonly name: string;
  readonly region: string;
  readonly endpoint: string;
  readonly protocol: string;
  readonly samplingRatio: string;
  readonly fields: Readonly<Record<string, string>>;
}

const FROM_TOKEN = 'from-token';

export function blankAnswers(provider: string): Answers {
  const { protocols } = findProvider(provider);
  return {
    provider,
    name: '',
    region: '',
    endpoint: '',
    protocol: protocols[0] ?? '',
    samplingRatio: '',
    fields: {},
  };
}

export function ProviderFields({
  answers,
  onChange,
}: {
  answers: Answers;
  onChange(changed: Partial<Answers>): void;
}): ReactNode {
  const {
    steps,
    notes,
    regions,
    regionFrom,
    fields,
    protocols,
    endpointPath = '',
  } = findProvider(answers.provider);
  const options = regionFrom
    ? [{ id: FROM_TOKEN, label: 'The one that the token names' }, ...regions]
    : regions;
  return (
    <>
      <div className="notice neutral stack tight">
        <ol className="steps">
          {steps.map((step) => (
            <li key={step}>{step}</li>
          ))}
        </ol>
        {notes.length > 0 && <p className="muted">{notes.join(' ')}</p>}
      </div>
      <div className={regions.length > 0 ? 'pair' : undefined}>
        {options[0] && (
          <Dropdown
            label="Region"
            options={options}
            value={answers.region || options[0].id}
            onChange={(id) => onChange({ region: id === FROM_TOKEN ? '' : id })}
          />
        )}
        <Field
          label="Endpoint"
          placeholder={regions.length > 0 ? 'Only to go through a proxy' : `https://…${endpointPath}`}
          isRequired={regions.length === 0}
          value={answers.endpoint}
          onChange={(endpoint) => onChange({ endpoint })}
        />
      </div>
      <div className={fields.length > 1 ? 'pair' : undefined}>
        {fields.map(({ id, label, secret, optional }) => (
          <Field
            key={answers.provider + id}
            label={label}
            type={secret ? 'password' : 'text'}
            placeholder={optional && 'Optional'}
            isRequired={!optional}
            value={answers.fields[id] ?? ''}
            onChange={(value) => onChange({ fields: { ...answers.fields, [id]: value } })}
          />
        ))}
      </div>
      <Choices
        label="Protocol"
        options={protocols}
        value={answers.protocol}
        onChange={(protocol) => onChange({ protocol })}
      />
    </>
  );
}
