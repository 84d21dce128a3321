import type { OrganizationAddress } from '@outfall/domain';
import { Call } from '../http/call.ts';
import { operationAt, type Place, type Route } from '../http/route.ts';
import { readPart } from '../http/validation.ts';
import { ROUTES } from '../routes/index.ts';

interface Input {
  readonly query?: Readonly<Record<string, string>>;
  readonly body?: object;
}

/** A call of one of the API's routes, made for a pxt request. The role, the schemas and the rules stay the route's. */
export class RouteCall extends Call<OrganizationAddress> {
  readonly #route: Route;
  readonly #input: Input;

  /** Refuses whoever the route would refuse, and records a denied write under the route's name. */
  static async enter(
    from: Call,
    name: string,
    address: OrganizationAddress,
    input: Input = {},
  ): Promise<RouteCall> {
    const route = ROUTES.find(({ operation, on }) => operation === name && on.includes(placeOf(address)));
    if (!route) throw new Error(`No route ${name} serves a ${placeOf(address)}.`);
    const call = new RouteCall(from, route, address, input);
    await call.authorize(route.role, address);
    return call;
  }

  private constructor(
    { api, reply, caller }: Call,
    route: Route,
    address: OrganizationAddress,
    input: Input,
  ) {
    super(api, reply, caller, address);
    this.#route = route;
    this.#input = input;
  }

  override get query(): unknown {
    const schema = this.#route.query;
    return schema && readPart('query', schema, this.#input.query ?? {});
  }

  override get body(): unknown {
    const schema = this.#route.body;
    return schema && readPart('body', schema, this.#input.body ?? {});
  }

  override get operation(): string {
    return operationAt(this.#route, placeOf(this.address));
  }

  override get writes(): boolean {
    return this.#route.method !== 'GET';
  }

  /** What the route itself answers. */
  handle<Answer>(): Promise<Answer> {
    return this.#route.handle(this) as Promise<Answer>;
  }
}

function placeOf({ database, service }: OrganizationAddress): Place {
  if (service !== undefined) return 'service';
  return database === undefined ? 'organization' : 'database';
}
