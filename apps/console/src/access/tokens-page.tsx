import { collect, type TokenView } from '@outfall/client';
import type { Role } from '@outfall/domain/browser';
import { type ReactNode, useState } from 'react';
import { client } from '../api/client.ts';
import { useLive } from '../api/queries.ts';
import { useCaller, useMayAct } from '../session/caller.ts';
import { levelOf, type PageProps } from '../shell/place.ts';
import { CommandForm } from '../ui/command-form.tsx';
import { Adds, Opens } from '../ui/dialog.tsx';
import { Choices, Field } from '../ui/fields.tsx';
import { Page, Row } from '../ui/layout.tsx';
import { PagedRows } from '../ui/paged.tsx';
import { Badge, Loaded } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { ShownOnce } from './shown-once.tsx';

const DAY_MS = 86_400_000;
const LIFETIMES_DAYS = [7, 30, 90, 365];
const LONGEST = 'longest';

export function TokensPage({ scope }: PageProps): ReactNode {
  const create = useMayAct(scope) && (
    <Adds label="Create token">
      <TokenForm scope={scope} />
    </Adds>
  );
  return (
    <Page
      title="Tokens"
      about="A token signs in to the console, the CLI and the API, with one role in one scope."
      actions={create}
    >
      <Loaded query={useLive(['tokens', scope], () => collect(client.tokens(scope)))}>
        {(tokens) => (
          <PagedRows
            items={tokens.toSorted((a, b) => a.name.localeCompare(b.name))}
            noun="tokens"
            textOf={({ name, owner, scope }) => `${name} ${owner} ${scope}`}
            empty="Give each person and each program one of their own, so that the history tells them apart."
          >
            {(token) => <TokenRow key={token.id} {...token} />}
          </PagedRows>
        )}
      </Loaded>
    </Page>
  );
}

function TokenRow({ id, name, role, scope, owner, expiresAt }: TokenView): ReactNode {
  const isExpired = expiresAt !== undefined && Date.parse(expiresAt) <= Date.now();
  const title = (
    <>
      <strong>{name}</strong>
      <Badge tone={role === 'viewer' ? 'neutral' : 'info'}>{role}</Badge>
      {isExpired && <Badge tone="warn">Expired</Badge>}
    </>
  );
  const revoke = useMayAct(scope) && (
    <Opens label="Revoke" aria-label={`Revoke ${name}`}>
      <CommandForm
        title={`Revoke ${name}?`}
        verb="Revoke"
        danger
        done="The token was revoked."
        send={() => client.revokeToken(id)}
      >
        <p>It stops working within a second, and so does every session that was begun with it.</p>
      </CommandForm>
    </Opens>
  );
  return (
    <Row title={title} actions={revoke}>
      {scope} · Owned by <bdi>{owner}</bdi> ·{' '}
      {expiresAt ? (
        <>
          Until <Time at={expiresAt} />
        </>
      ) : (
        'Never expires'
      )}
    </Row>
  );
}

function TokenForm({ scope }: PageProps): ReactNode {
  const { expiresAt: ownExpiry } = useCaller();
  const endOf = (days: number): Date => new Date(Date.now() + days * DAY_MS);
  // No token may outlive the one that creates it.
  const lifetimes = LIFETIMES_DAYS.filter((days) => !ownExpiry || endOf(days) < new Date(ownExpiry));
  const [name, setName] = useState('');
  const [owner, setOwner] = useState('');
  const [role, setRole] = useState<Role>('viewer');
  const [lifetime, setLifetime] = useState(lifetimes.includes(90) ? '90' : LONGEST);
  const expiresAt = (): string | undefined =>
    lifetime === LONGEST ? ownExpiry : endOf(Number(lifetime)).toISOString();
  return (
    <CommandForm
      title="Create a token"
      verb="Create"
      send={() =>
        client.createToken({
          name: name.trim(),
          role,
          scope,
          owner: owner.trim() || undefined,
          expiresAt: expiresAt(),
        })
      }
      done={({ token }) => <ShownOnce label="The token" text={token} />}
    >
      <Field
        label="Name"
        hint="The history shows it as the actor."
        value={name}
        onChange={setName}
        isRequired
        autoFocus
      />
      <Field
        label="Owner"
        hint="Who answers for it. By default, the owner of your own token."
        value={owner}
        onChange={setOwner}
      />
      <Choices<Role>
        label={`Role in ${scope}`}
        options={['viewer', levelOf(scope) === 'fleet' ? 'operator' : 'admin']}
        value={role}
        onChange={setRole}
      />
      <Choices
        label="Expires"
        options={[
          ...lifetimes.map((days) => ({ id: `${days}`, label: `In ${days} days` })),
          { id: LONGEST, label: ownExpiry ? 'With your token' : 'Never' },
        ]}
        value={lifetime}
        onChange={setLifetime}
      />
    </CommandForm>
  );
}
