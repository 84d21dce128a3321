import { collect, type WebhookView } from '@outfall/client';
import { shortType } from '@outfall/wording';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { LIVE } from '../api/cache.ts';
import { client } from '../api/client.ts';
import { useMayAct } from '../session/caller.ts';
import type { PageProps } from '../shell/place.ts';
import { CommandForm } from '../ui/command-form.tsx';
import { Adds, Opens } from '../ui/dialog.tsx';
import { Field } from '../ui/fields.tsx';
import { Page, Row } from '../ui/layout.tsx';
import { PagedRows } from '../ui/paged.tsx';
import { Badge, Loaded, type Tone } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';
import { ShownOnce } from './shown-once.tsx';

/** A delivery is no event, so its progress is polled. */
const POLL_MS = 5000;
const STATES: Record<WebhookView['state'], [string, Tone]> = {
  current: ['Up to date', 'good'],
  sending: ['Sending', 'info'],
  failing: ['Failing', 'bad'],
};

export function WebhooksPage({ scope }: PageProps): ReactNode {
  const query = useQuery({
    queryKey: [LIVE, 'webhooks', scope],
    queryFn: () => collect(client.webhooks(scope)),
    refetchInterval: POLL_MS,
  });
  const add = useMayAct(scope) && (
    <Adds label="Add webhook">
      <WebhookForm scope={scope} />
    </Adds>
  );
  return (
    <Page
      title="Webhooks"
      about="Each event of the history is signed and posted, in order. No event holds a secret."
      actions={add}
    >
      <Loaded query={query}>
        {(webhooks) => (
          <PagedRows
            items={webhooks}
            noun="webhooks"
            textOf={({ origin, scope }) => `${origin} ${scope}`}
            empty="Tell another service when a backend changes or a restart fails."
          >
            {(webhook) => <WebhookRow key={webhook.id} {...webhook} />}
          </PagedRows>
        )}
      </Loaded>
    </Page>
  );
}

function WebhookRow({ id, scope, origin, filters, state, delivered, failure }: WebhookView): ReactNode {
  const [label, tone] = STATES[state];
  const actions = useMayAct(scope) && (
    <>
      <Opens label="Replay" aria-label={`Replay to ${origin}`}>
        <ReplayForm scope={scope} id={id} />
      </Opens>
      <Opens label="Remove" aria-label={`Remove ${origin}`}>
        <CommandForm
          title="Remove this webhook?"
          verb="Remove"
          danger
          done="The webhook was removed."
          send={() => client.removeWebhook(scope, id)}
        >
          <p>Nothing more is posted to {origin}.</p>
        </CommandForm>
      </Opens>
    </>
  );
  return (
    <Row
      title={
        <>
          <code>{origin}</code>
          <Badge tone={tone}>{label}</Badge>
        </>
      }
      actions={actions}
    >
      {scope} · {describeFilters(filters)}
      {delivered !== undefined && ` · Delivered up to #${delivered}`}
      {failure && (
        <p className="bad-text">
          #{failure.position}: {failure.error} Next try: <Time at={failure.retryAt} />
        </p>
      )}
    </Row>
  );
}

function describeFilters({ type: types, ...others }: WebhookView['filters']): string {
  const only = Object.entries(others).map(([name, value]) => `${name} ${value}`);
  if (types) only.push(`type ${types.map((type) => shortType({ type })).join(', ')}`);
  return only.length > 0 ? `Only ${only.join('; ')}` : 'Every event';
}

function WebhookForm({ scope }: PageProps): ReactNode {
  const [url, setUrl] = useState('');
  const [type, setType] = useState('');
  return (
    <CommandForm
      title="Add a webhook"
      verb="Add"
      send={() => client.addWebhook(scope, { url, filters: { type: type.trim() || undefined } })}
      done={({ secret }) => <ShownOnce label="The signing secret" text={secret} />}
    >
      <Field
        label="URL"
        placeholder="https://…"
        hint="Only its origin is shown afterwards."
        value={url}
        onChange={setUrl}
        isRequired
        autoFocus
      />
      <Field
        label="Event types"
        placeholder="All"
        hint="Comma-separated, such as secrets.changed,restart.failed."
        value={type}
        onChange={setType}
      />
    </CommandForm>
  );
}

function ReplayForm({ scope, id }: { scope: string; id: string }): ReactNode {
  const [after, setAfter] = useState('');
  return (
    <CommandForm
      title="Replay events"
      verb="Replay"
      done="The webhook goes on from there."
      send={() => client.replayWebhook(scope, id, Number(after))}
    >
      <Field
        label="After position"
        hint="0 sends the whole history. A later position skips events."
        inputMode="numeric"
        pattern="\s*\d+\s*"
        value={after}
        onChange={setAfter}
        isRequired
        autoFocus
      />
    </CommandForm>
  );
}
