import {
  type Address,
  type Author,
  type Caller,
  type Change,
  commandStream,
  confirmCaller,
  type Draft,
  denial,
  findOrganization,
  isExpired,
  type Organization,
  type Role,
  recordDenial,
  type State,
  unauthenticated,
} from '@outfall/domain';
import type { Aggregate } from '@outfall/event-store';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Answered, Command, Decision, Idempotency } from '../commands/command.ts';
import type { Api } from '../context.ts';

/** One authenticated request, and the two things that a route does for it: read state, and submit a command. */
export class Call<At extends Address = Address, Query = unknown, Body = unknown> {
  readonly api: Api;
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
  readonly caller: Caller;
  readonly address: At;
  idempotency?: Idempotency;
  /** From here on, a refusal may be one that another moment would not give. */
  sawState = false;
  #denied = false;

  constructor(api: Api, reply: FastifyReply, caller: Caller, address: At) {
    this.api = api;
    this.request = reply.request;
    this.reply = reply;
    this.caller = caller;
    this.address = address;
  }

  get query(): Query {
    return this.request.query as Query;
  }

  get body(): Body {
    return this.request.body as Body;
  }

  /** Its name in the record of a denied write. */
  get operation(): string {
    return this.request.routeOptions.config.operation ?? '';
  }

  get writes(): boolean {
    return this.request.method !== 'GET';
  }

  get author(): Author {
    return { caller: this.caller, allow: this.api.egressAllow };
  }

  param(name: string): string {
    return (this.request.params as Record<string, string>)[name] ?? '';
  }

  /** A parameter that names a position. Anything else reads as 0, which no event has. */
  position(name: string): number {
    return /^\d{1,15}$/.test(this.param(name)) ? Number(this.param(name)) : 0;
  }

  /** Throws unless the caller has the role there. A denied write is recorded first. */
  async authorize(role: Role, target: Address): Promise<void> {
    const refusal = denial(this.caller, role, target);
    if (!refusal) return;
    if (this.writes) await this.recordDenial(target);
    throw refusal;
  }

  /** Throws unless the token still stands. The gate trusts one that did a moment ago. */
  async confirm(): Promise<void> {
    const { api, caller } = this;
    if (caller.tokenId === undefined) return;
    const { state } = await api.aggregates.load(api.db, commandStream(caller.organizationId));
    if (!state.tokens.has(caller.tokenId) || isExpired(caller, new Date())) throw unauthenticated();
  }

  /** At most once for a request. */
  async recordDenial(target: Address): Promise<void> {
    if (this.#denied) return;
    this.#denied = true;
    const change = recordDenial(this.caller, this.operation, target);
    const command = this.#command(commandStream(this.caller.organizationId), () => ({ change, answer: {} }));
    await this.api.queue.submit({ ...command, idempotency: undefined });
  }

  /** The state behind an address, with every write that was acknowledged before this request. */
  read(address: Address = this.address): Promise<Aggregate> {
    this.sawState = true;
    return this.api.directory.withStream(this.caller, address, async (stream) => {
      const aggregate = await this.api.aggregates.load(this.api.db, stream);
      confirmCaller(aggregate.state, this.caller);
      if (address.organization !== undefined) findOrganization(aggregate.state, address);
      return aggregate;
    });
  }

  async readOrganization(): Promise<Organization> {
    return findOrganization((await this.read()).state, this.address);
  }

  submit<Answer extends object>(decide: Command<Answer>['decide']): Promise<Answered<Answer>> {
    this.sawState = true;
    return this.api.directory.withStream(this.caller, this.address, (stream) =>
      this.submitTo(stream, decide),
    );
  }

  submitTo<Answer extends object>(
    stream: string,
    decide: Command<Answer>['decide'],
  ): Promise<Answered<Answer>> {
    this.sawState = true;
    return this.api.queue.submit(this.#command(stream, decide));
  }

  /** For a command whose whole answer is that it was accepted. */
  record(decide: (state: State) => Change | undefined): Promise<Answered<object>> {
    return this.submit((state) => ({ change: decide(state), answer: {} }));
  }

  /** Answers as `submit` would, and stores nothing. */
  async rehearse<Answer extends object>(decide: Command<Answer>['decide']): Promise<Answered<Answer>> {
    const { state, head } = await this.read();
    const { answer }: Decision<Answer> = await decide(state, head.version + 1);
    return { position: head.position, ...answer, recorded: false };
  }

  #command<Answer>(stream: string, decide: Command<Answer>['decide']): Command<Answer> {
    const { caller, request, idempotency } = this;
    return {
      stream,
      idempotency,
      bytes: request.bodyBytes,
      draft: (change) => this.#draft(stream, change),
      decide(state, version) {
        confirmCaller(state, caller);
        return decide(state, version);
      },
    };
  }

  #draft(stream: string, { type, subject, data }: Change): Draft {
    const { actor, tokenId, owner } = this.caller;
    const reason = (this.body as { reason?: string } | null | undefined)?.reason || undefined;
    const provenance = { requestId: this.request.id, reason, tokenId, owner };
    return { stream, type, subject, actor, data: Object.assign(provenance, data) };
  }
}
