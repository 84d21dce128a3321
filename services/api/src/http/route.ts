import type { Address, OrganizationAddress, Role, WorkloadAddress } from '@outfall/domain';
import type { z } from 'zod';
import type { Call } from './call.ts';
import type { Work } from './capacities.ts';

/** What a route is about. Its URL starts with that place's prefix, and the caller must have a role there. */
export interface Places {
  fleet: Address;
  /** Whatever the caller's token covers. */
  caller: Address;
  organization: OrganizationAddress;
  database: WorkloadAddress;
  service: WorkloadAddress & { readonly service: string };
}
export type Place = keyof Places;

export const PREFIXES: Readonly<Record<Place, string>> = {
  fleet: '/v1',
  caller: '/v1',
  organization: '/v1/orgs/:org',
  database: '/v1/orgs/:org/dbs/:db',
  service: '/v1/orgs/:org/dbs/:db/services/:service',
};

export const SCOPES = ['organization', 'database'] as const;
export const FLEET_AND_SCOPES = ['fleet', ...SCOPES] as const;
export const WORKLOADS = ['database', 'service'] as const;

export interface Route<P extends Place = Place, Query = unknown, Body = unknown, Answer = unknown> {
  /** Names it in the OpenAPI document, in metrics, and in the record of a denied write. */
  readonly operation: string;
  readonly summary: string;
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly on: readonly P[];
  readonly path: string;
  /** The least that it takes. */
  readonly role: Role;
  /** For a route that costs more than a `request`. */
  readonly work?: Work;
  readonly query?: z.ZodType<Query>;
  readonly body?: z.ZodType<Body>;
  readonly status?: 201;
  readonly answer: z.ZodType<Answer>;
  handle(call: Call<Places[P], Query, Body>): Promise<NoInfer<Answer>>;
}

export function operationAt({ operation, on }: Route, place: Place): string {
  return on.length === 1 ? operation : `${place}.${operation}`;
}

/** Checks a handler against its schemas, then forgets their types so that routes fit in one table. */
export function route<P extends Place, Answer, Query = unknown, Body = unknown>(
  definition: Route<P, Query, Body, Answer>,
): Route {
  return definition as unknown as Route;
}
