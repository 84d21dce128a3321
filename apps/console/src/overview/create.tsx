import { type ReactNode, useState } from 'react';
import { CommandForm } from '../ui/command-form.tsx';
import { Opens } from '../ui/dialog.tsx';
import { Field } from '../ui/fields.tsx';

interface Props {
  readonly noun: string;
  send(name: string): Promise<unknown>;
}

export function Create(props: Props): ReactNode {
  return (
    <Opens label={`New ${props.noun}`}>
      <NameForm {...props} />
    </Opens>
  );
}

function NameForm({ noun, send }: Props): ReactNode {
  const [name, setName] = useState('');
  return (
    <CommandForm
      title={`New ${noun}`}
      verb="Create"
      done={`The ${noun} was created.`}
      send={() => send(name.trim())}
    >
      <Field
        label="Name"
        hint="Up to 29 letters, digits and hyphens."
        value={name}
        onChange={setName}
        isRequired
        autoFocus
      />
    </CommandForm>
  );
}
