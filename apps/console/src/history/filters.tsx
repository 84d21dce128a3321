import type { EventFilters } from '@outfall/client';
import { type ReactNode, useEffect, useState } from 'react';
import { useSearchParams } from 'wouter';
import { levelOf, type PageProps } from '../shell/place.ts';
import { Button } from '../ui/button.tsx';
import { Dropdown, Field } from '../ui/fields.tsx';
import { Form } from '../ui/form.tsx';

const ALL = 'all';
const TYPES = [
  { id: ALL, label: 'Everything' },
  { id: 'secrets', label: 'Saves' },
  { id: 'restart,rollback,rollout', label: 'Restarts' },
  {
    id: 'start.failed,restart.failed,rollback.failed,stop.failed,removal.failed,rollout.halted',
    label: 'Failures',
  },
  { id: 'organization,plan,database,service,project', label: 'Lifecycle' },
  { id: 'token,access', label: 'Access' },
  { id: 'webhook', label: 'Webhooks' },
];
const TEXTS = [
  ['database', 'Database'],
  ['backend', 'Backend'],
  ['key', 'Key'],
  ['actor', 'Actor'],
  ['since', 'Since', '2d, or a date'],
  ['until', 'Until', 'Now'],
] as const;

/** The filters live in the address, so that a view can be shared. */
export function filtersIn(search: string | URLSearchParams): EventFilters {
  const given = new URLSearchParams(search);
  const entries = ['type', ...TEXTS.map(([name]) => name)].map((name) => [name, given.get(name)?.trim()]);
  return Object.fromEntries(entries.filter(([name, value]) => value && !(name === 'type' && value === ALL)));
}

export function Filters({ scope }: PageProps): ReactNode {
  const [params, setParams] = useSearchParams();
  const [typed, setTyped] = useState(filtersIn(params));
  useEffect(() => setTyped(filtersIn(params)), [params]);
  const apply = (filters: EventFilters): void =>
    setParams({ ...filtersIn(new URLSearchParams({ ...filters })) });
  return (
    <Form className="filters" aria-label="Filters" onSubmit={() => apply(typed)}>
      <Dropdown
        label="Show"
        options={TYPES}
        value={typed.type ?? ALL}
        onChange={(type) => apply({ ...typed, type })}
      />
      {TEXTS.filter(([name]) => name !== 'database' || levelOf(scope) !== 'database').map(
        ([name, label, placeholder = 'Any']) => (
          <Field
            key={name}
            label={label}
            placeholder={placeholder}
            value={typed[name] ?? ''}
            onChange={(value) => setTyped({ ...typed, [name]: value })}
          />
        ),
      )}
      <div className="row">
        <Button type="submit">Filter</Button>
        {params.size > 0 && (
          <Button look="quiet" onPress={() => apply({})}>
            Clear
          </Button>
        )}
      </div>
    </Form>
  );
}
