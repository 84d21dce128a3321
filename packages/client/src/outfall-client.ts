import type { AuditCheckpoint, Verdict } from '@outfall/audit';
import type { LogRecord, Span } from '@outfall/builtin-backend';
import type * as Api from '@outfall/contract';
import type { BackendView, Event, Plan, Provider } from '@outfall/domain';
import { FLEET_URI } from '@outfall/domain/browser';
import { Connection, type ConnectionOptions } from './connection.ts';
import { download } from './download.ts';
import {
  type FollowOptions,
  followEvents,
  type StreamMessage,
  type StreamOptions,
  streamEvents,
} from './event-stream.ts';
import type {
  AsOf,
  BackendForm,
  DeleteOptions,
  ExportOptions,
  HistoryOptions,
  Period,
  SaveOptions,
  SecretsEdit,
  TelemetryOptions,
  WriteOptions,
} from './options.ts';
import { OutfallError } from './outfall-error.ts';
import { pathOf, segment } from './paths.ts';

/**
 * One method for each route. A `scope` is the URI of an organization or a database, and a `workload` that of a
 * database or a service. Listings fetch their pages as they are read.
 */
export class OutfallClient {
  readonly #http: Connection;

  constructor(options: ConnectionOptions) {
    this.#http = new Connection(options);
  }

  get url(): string {
    return this.#http.url;
  }

  async createOrganization(organization: Api.CreateOrganization): Promise<Api.Created> {
    return this.#http.send('POST', '/v1/orgs', { body: organization });
  }

  organizations(): AsyncIterable<Api.OrganizationView> {
    return this.#http.list('/v1/orgs');
  }

  async organization(uri: string): Promise<Api.OrganizationView> {
    return this.#http.send('GET', pathOf(uri));
  }

  setPlan(organization: string, plan: Plan, options?: WriteOptions): Promise<Api.Accepted> {
    return this.#write('PUT', organization, '/plan', { plan }, options);
  }

  createDatabase(organization: string, name: string, options?: WriteOptions): Promise<Api.Created> {
    return this.#write('POST', organization, '/dbs', { name }, options);
  }

  databases(organization: string): AsyncIterable<Api.DatabaseSummary> {
    return this.#http.list(`${pathOf(organization)}/dbs`);
  }

  async database(uri: string): Promise<Api.DatabaseView> {
    return this.#http.send('GET', pathOf(uri));
  }

  createService(database: string, name: string, options?: WriteOptions): Promise<Api.Created> {
    return this.#write('POST', database, '/services', { name }, options);
  }

  services(database: string): AsyncIterable<Api.WorkloadView> {
    return this.#http.list(`${pathOf(database)}/services`);
  }

  async service(uri: string): Promise<Api.WorkloadView> {
    return this.#http.send('GET', pathOf(uri));
  }

  /** Deletes whichever the URI names: an organization, a database or a service. */
  delete(uri: string, options?: DeleteOptions): Promise<Api.Deletion> {
    return this.#write('DELETE', uri, '', {}, options);
  }

  start(workload: string, options?: WriteOptions): Promise<Api.Accepted> {
    return this.#write('POST', workload, '/start', {}, options);
  }

  stop(workload: string, options?: WriteOptions): Promise<Api.Accepted> {
    return this.#write('POST', workload, '/stop', {}, options);
  }

  restart(workload: string, options?: WriteOptions): Promise<Api.Accepted> {
    return this.#write('POST', workload, '/restart', {}, options);
  }

  /** What is left out of `project` is cleared. */
  update(workload: string, project: Api.ProjectUpdate, options?: WriteOptions): Promise<Api.Accepted> {
    return this.#write('PUT', workload, '/project', project, options);
  }

  startRollout(scope: string, options?: WriteOptions): Promise<Api.Accepted> {
    return this.#write('POST', scope, '/rollouts', {}, options);
  }

  /** Newest first. */
  rollouts(
    scope: string,
    query: { unfinished?: boolean; limit?: number } = {},
  ): AsyncIterable<Api.RolloutView> {
    return this.#http.list(`${pathOf(scope)}/rollouts`, query);
  }

  async rollout(id: number): Promise<Api.RolloutView> {
    return this.#http.send('GET', `/v1/rollouts/${id}`);
  }

  pauseRollout(id: number, options?: WriteOptions): Promise<Api.Accepted> {
    return this.#write('POST', FLEET_URI, `/rollouts/${id}/pause`, {}, options);
  }

  resumeRollout(id: number, options?: WriteOptions): Promise<Api.Accepted> {
    return this.#write('POST', FLEET_URI, `/rollouts/${id}/resume`, {}, options);
  }

  /** The collector config that it would start with, credentials masked. */
  async config(workload: string, { at }: AsOf = {}): Promise<Record<string, unknown>> {
    return this.#http.send('GET', `${pathOf(workload)}/config`, { query: { at } });
  }

  saveSecrets(scope: string, edit: SecretsEdit, options?: SaveOptions): Promise<Api.Saved> {
    return this.#write('PATCH', scope, '/secrets', edit, options);
  }

  secrets(scope: string, { at }: AsOf = {}): AsyncIterable<Api.SecretView> {
    return this.#http.list(`${pathOf(scope)}/secrets`, { at });
  }

  backends(uri: string, { at }: AsOf = {}): AsyncIterable<BackendView> {
    return this.#http.list(`${pathOf(uri)}/backends`, { at });
  }

  async addBackend(
    scope: string,
    name: string,
    form: BackendForm,
    options?: SaveOptions,
  ): Promise<Api.Saved> {
    return this.#write('PUT', scope, backendPath(name), form, options);
  }

  async removeBackend(scope: string, name: string, options?: SaveOptions): Promise<Api.BackendRemoved> {
    return this.#write('DELETE', scope, backendPath(name), {}, options);
  }

  /** Tests the saved settings, with `unsaved` on top of them. */
  async testBackend(scope: string, name: string, unsaved?: Api.TestBackend): Promise<Api.BackendTest> {
    return this.#write('POST', scope, `${backendPath(name)}/test`, unsaved ?? {});
  }

  deliveries(scope: string): AsyncIterable<Api.WorkloadDeliveries> {
    // Each item costs the server a question to a pod, so a small page keeps within the deadline.
    return this.#http.list(`${pathOf(scope)}/deliveries`, { limit: 100 });
  }

  providers(): AsyncIterable<Provider> {
    return this.#http.list('/v1/providers');
  }

  async spans(workload: string, options?: TelemetryOptions): Promise<Api.TelemetryPage<Span>> {
    return this.#http.send('GET', `${pathOf(workload)}/spans`, { query: { ...options } });
  }

  async logs(workload: string, options?: TelemetryOptions): Promise<Api.TelemetryPage<LogRecord>> {
    return this.#http.send('GET', `${pathOf(workload)}/logs`, { query: { ...options } });
  }

  /** Newest first. `pxt://` is the whole fleet. */
  history(scope: string, { before, pageSize, ...filters }: HistoryOptions = {}): AsyncIterable<Event> {
    return this.#http.list(`${pathOf(scope)}/events`, { ...filters, cursor: before, limit: pageSize });
  }

  /** One event, with its causes and its effects. */
  async event(position: number): Promise<Api.EventDetail> {
    return this.#http.send('GET', `/v1/events/${position}`);
  }

  /** Each end is a position or a time. `to` is by default now. */
  async diff(uri: string, from: number | string, to?: number | string): Promise<Api.Diff> {
    return this.#http.send('GET', `${pathOf(uri)}/diff`, { query: { from, to } });
  }

  revert(scope: string, position: number, options?: SaveOptions): Promise<Api.Saved> {
    return this.#write('POST', scope, '/revert', { position }, options);
  }

  /** `to` is a position or a time. */
  restore(scope: string, to: number | string, options?: SaveOptions): Promise<Api.Saved> {
    return this.#write('POST', scope, '/restore', { to }, options);
  }

  async why(workload: string): Promise<Api.Why> {
    return this.#http.send('GET', `${pathOf(workload)}/why`);
  }

  async whereKey(scope: string, key: string): Promise<Api.Where> {
    return this.#http.send('GET', `${pathOf(scope)}${keyPath(key)}/where`);
  }

  /** Erases the key's old values in this scope for good. */
  async eraseKey(scope: string, key: string, options?: DeleteOptions): Promise<Api.Erased> {
    return this.#write('POST', scope, `${keyPath(key)}/erase`, {}, options);
  }

  /** The text in pieces, oldest event first. It has no deadline, and fails if the transfer is cut. */
  export(scope: string, options: ExportOptions = {}): AsyncIterable<string> {
    return download(this.#http, `${pathOf(scope)}/audit/export`, { ...options });
  }

  async checkpoint(scope: string): Promise<AuditCheckpoint> {
    return this.#http.send('GET', `${pathOf(scope)}/audit/checkpoint`, { long: true });
  }

  async verify(scope: string, checkpoint?: AuditCheckpoint): Promise<Verdict> {
    // The server is not told the checkpoint's scope, and would take another scope's for a rewrite.
    if (checkpoint && pathOf(checkpoint.scope) !== pathOf(scope)) {
      throw new OutfallError('invalid', `The checkpoint is of ${checkpoint.scope}, and not of ${scope}.`);
    }
    const query = { position: checkpoint?.position, digest: checkpoint?.digest };
    return this.#http.send('GET', `${pathOf(scope)}/audit/verify`, { query, long: true });
  }

  destinations(scope: string, period: Period = {}): AsyncIterable<Api.DestinationView> {
    return this.#http.list(`${pathOf(scope)}/audit/destinations`, period);
  }

  /** With `check`, it only compares. `rebuild` tells how far it has come. */
  startRebuild({ check }: { check?: boolean } = {}): Promise<Api.Rebuild> {
    return this.#http.send('POST', '/v1/replay/rebuild', { body: { check } });
  }

  /** The latest. */
  rebuild(): Promise<Api.Rebuild> {
    return this.#http.send('GET', '/v1/replay/rebuild');
  }

  republish(from?: number): Promise<Api.Republish> {
    return this.#http.send('POST', '/v1/replay/republish', { body: { from } });
  }

  rotateKey({ reason }: WriteOptions = {}): Promise<Api.Rotated> {
    return this.#http.send('POST', '/v1/key/rotate', { body: { reason }, long: true });
  }

  /** Oldest first, on one connection. `follow` also outlasts a break. */
  stream(scope: string, options: StreamOptions = {}): AsyncIterable<StreamMessage> {
    return streamEvents(this.#http, scope, options);
  }

  follow(scope: string, options: FollowOptions = {}): AsyncIterable<StreamMessage> {
    return followEvents(this.#http, scope, options);
  }

  addWebhook(scope: string, webhook: Api.AddWebhook): Promise<Api.WebhookAdded> {
    return this.#write('POST', scope, '/webhooks', webhook);
  }

  webhooks(scope: string): AsyncIterable<Api.WebhookView> {
    return this.#http.list(`${pathOf(scope)}/webhooks`);
  }

  async removeWebhook(scope: string, id: string, options?: WriteOptions): Promise<Api.Accepted> {
    return this.#write('DELETE', scope, webhookPath(id), {}, options);
  }

  /** It goes on with the events after the position `after`, be that earlier or later. */
  async replayWebhook(
    scope: string,
    id: string,
    after: number,
    options?: WriteOptions,
  ): Promise<Api.Accepted> {
    return this.#write('POST', scope, `${webhookPath(id)}/replay`, { after }, options);
  }

  async createToken(token: Api.CreateToken): Promise<Api.TokenCreated> {
    return this.#http.send('POST', '/v1/tokens', { body: token });
  }

  /** By default, all that this token covers. */
  tokens(scope?: string): AsyncIterable<Api.TokenView> {
    return this.#http.list('/v1/tokens', { scope });
  }

  async revokeToken(id: string, options?: WriteOptions): Promise<Api.Accepted> {
    return this.#write('DELETE', FLEET_URI, `/tokens/${segment("A token's id", id)}`, {}, options);
  }

  async consoleLink(): Promise<Api.ConsoleLink> {
    return this.#http.send('POST', '/v1/console-links');
  }

  /** For the console: begins a session, whose cookie the browser keeps. */
  async signIn(proof: { token: string } | { link: string }): Promise<void> {
    await this.#http.send('POST', '/console/session', { body: proof });
  }

  async signOut(): Promise<void> {
    await this.#http.send('DELETE', '/console/session');
  }

  /** What this token may do. */
  async me(): Promise<Api.CallerView> {
    return this.#http.send('GET', '/v1/me');
  }

  /** By default, of all that this token covers. */
  async status(scope = FLEET_URI, { timeoutMs }: { timeoutMs?: number } = {}): Promise<Api.Status> {
    return this.#http.send('GET', `${pathOf(scope)}/status`, { timeoutMs });
  }

  async #write<Answer>(
    method: string,
    uri: string,
    suffix: string,
    fields: object,
    { reason, apply, dryRun, ifVersion }: SaveOptions = {},
  ): Promise<Answer> {
    const body = { reason, apply, ...fields };
    return this.#http.send(method, pathOf(uri) + suffix, { query: { dryRun }, body, ifVersion });
  }
}

function backendPath(name: string): string {
  return `/backends/${segment("A backend's name", name)}`;
}

function keyPath(key: string): string {
  return `/secrets/${segment('A key', key)}`;
}

function webhookPath(id: string): string {
  return `/webhooks/${segment("A webhook's id", id)}`;
}
