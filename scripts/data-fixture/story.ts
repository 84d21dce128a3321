import type { Ending } from './attempts.ts';

export interface Scene {
  /** Answers with the body, whatever its fields. It throws unless it succeeded. */
  call(route: string, body?: object, headers?: Record<string, string>): Promise<Answer>;
  /** Waits until the commands so far have their revisions. */
  published(): Promise<void>;
  /** The same, and then ends each attempt that is due. */
  play(...endings: Ending[]): Promise<void>;
  /** Nothing is ever sent there. */
  readonly webhookUrl: string;
}

export type Answer = Record<string, string | number>;

/** What a later release must still find. */
interface Expected {
  readonly database: string;
  readonly token: string;
  readonly revokedToken: string;
  readonly values: Record<string, string>;
  readonly earlier: { readonly position: number; readonly values: Record<string, string> };
}

export const LAST_SAVE = { TIER: 'gold' };

const ORG = '/v1/orgs/acme';
const DB = `${ORG}/dbs/orders`;
const EVERY_ENDING: Ending[] = ['deferred', 'failed', 'completed'];
const GREETING = 'Grüße, "世界" \\ $HOME\nit\'s 🌊';

/** An organization that lives on, with values to decrypt and tokens to check. */
export async function tellOfATenant({ call, play, webhookUrl }: Scene): Promise<Expected> {
  await call('POST /v1/orgs', { name: 'acme' }, { 'idempotency-key': 'first' });
  await call(`PUT ${ORG}/plan`, { plan: 'pro' });
  await call(`POST ${ORG}/dbs`, { name: 'orders' });
  await play('completed');

  const backend = {
    OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO: 'https://tempo.example.com',
    OTEL_EXPORTER_OTLP_HEADERS__TEMPO: 'Authorization=Bearer%20example',
  };
  await call(`PATCH ${ORG}/secrets`, { set: { ...backend, GREETING, LEAKED: 'old' }, apply: 'manual' });
  await call(`PATCH ${ORG}/secrets`, { set: { LEAKED: 'new' }, reason: 'It leaked' });
  const { position } = await call(`PATCH ${DB}/secrets`, { set: { REGION: 'eu' } });
  await call(`PATCH ${DB}/secrets`, { set: { REGION: 'us' } });
  await call(`PUT ${DB}/project`, { protocol: 'grpc' });
  await play('completed');

  const mint = (name: string, role: string): Promise<Answer> =>
    call('POST /v1/tokens', { name, role, scope: 'pxt://acme', owner: 'platform' });
  const [kept, revoked] = [await mint('deploy', 'admin'), await mint('reader', 'viewer')];
  await call(`POST ${DB}/stop`, {}, { authorization: `Bearer ${revoked.token}` }).catch(() => {});
  await call(`DELETE /v1/tokens/${revoked.id}`);

  // No event of that type belongs to an organization.
  const webhook = { url: webhookUrl, filters: { type: 'key.rotated' } };
  const { id } = await call(`POST ${ORG}/webhooks`, webhook);
  await call(`POST ${ORG}/webhooks/${id}/replay`, { after: 1 });
  await call(`DELETE ${ORG}/webhooks/${id}`);
  await call(`POST ${ORG}/webhooks`, webhook);
  await call('POST /v1/console-links');

  const inherited = { GREETING, LEAKED: 'new' };
  return {
    database: 'pxt://acme:orders',
    token: `${kept.token}`,
    revokedToken: `${revoked.token}`,
    values: { ...inherited, REGION: 'us', ...LAST_SAVE },
    earlier: { position: Number(position), values: { ...inherited, REGION: 'eu' } },
  };
}

/** One whose every attempt meets trouble, and which is then deleted. */
export async function tellOfTrouble({ call, published, play }: Scene): Promise<void> {
  const org = '/v1/orgs/unlucky';
  const db = `${org}/dbs/shop`;
  await call('POST /v1/orgs', { name: 'unlucky' });
  await call(`POST ${org}/dbs`, { name: 'shop' });
  await play(...EVERY_ENDING);

  await call(`PATCH ${db}/secrets`, { set: { MODE: 'broken' }, apply: 'manual' });
  const { position } = await call(`POST ${org}/rollouts`);
  await published();
  await call(`POST /v1/rollouts/${position}/pause`);
  await call(`POST /v1/rollouts/${position}/resume`);
  await play('deferred', 'failed');
  await play(...EVERY_ENDING);

  await call(`POST ${db}/stop`);
  await play(...EVERY_ENDING);
  await call(`POST ${db}/start`);
  await call(`POST ${db}/services`, { name: 'web' });
  for (const verb of ['stop', 'start', 'restart']) await call(`POST ${db}/services/web/${verb}`);
  await call(`DELETE ${db}/services/web`);
  await play(...EVERY_ENDING);
  await call(`DELETE ${db}`);
  await call(`DELETE ${org}`);
  await play('completed');
}
