import { listOf } from '@outfall/wording';
import { type ReactNode, useState } from 'react';
import { client } from '../api/client.ts';
import { SaveForm } from '../saving/save-form.tsx';
import { Button } from '../ui/button.tsx';
import { Field } from '../ui/fields.tsx';
import { Notice } from '../ui/states.tsx';

interface Entry {
  readonly id: number;
  readonly key: string;
  readonly value: string;
}

/** Several keys in one atomic save or, with `fixedKey`, a new value for that one. */
export function SecretsForm({ scope, fixedKey }: { scope: string; fixedKey?: string }): ReactNode {
  const [entries, setEntries] = useState<readonly Entry[]>([{ id: 0, key: fixedKey ?? '', value: '' }]);
  const change = (entry: Entry): void => setEntries(entries.with(entry.id, entry));
  const filled = entries.filter(({ key, value }) => key.trim() !== '' || value !== '');
  const emptied = filled.filter(({ value }) => value === '').map(({ key }) => key);
  return (
    <SaveForm
      title={fixedKey ? `Set ${fixedKey}` : 'Add secrets'}
      scope={scope}
      values={entries}
      summary={
        emptied.length > 0 && (
          <Notice tone="warn">An empty value replaces whatever {listOf(emptied)} held.</Notice>
        )
      }
      send={async (options) => client.saveSecrets(scope, { set: assignmentsOf(filled) }, options)}
    >
      {entries.map((entry) => (
        <div key={entry.id} className={fixedKey ? undefined : 'pair'}>
          {!fixedKey && (
            <Field
              label="Key"
              value={entry.key}
              onChange={(key) => change({ ...entry, key })}
              isRequired={entry.id === 0 || entry.value !== ''}
              autoFocus
            />
          )}
          <Field
            label="Value"
            multiline
            value={entry.value}
            onChange={(value) => change({ ...entry, value })}
            autoFocus={Boolean(fixedKey)}
          />
        </div>
      ))}
      {!fixedKey && (
        <div>
          <Button onPress={() => setEntries([...entries, { id: entries.length, key: '', value: '' }])}>
            Add another
          </Button>
        </div>
      )}
    </SaveForm>
  );
}

function assignmentsOf(entries: readonly Entry[]): Record<string, string> {
  const set = new Map(entries.map(({ key, value }) => [key.trim(), value]));
  if (set.size < entries.length) throw new Error('A key appears twice. Name each key once.');
  return Object.fromEntries(set);
}
