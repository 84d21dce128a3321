import { type OrganizationAddress, Refusal } from '@outfall/domain';
import { z } from 'zod';
import { readAddress } from '../http/address.ts';
import type { Call } from '../http/call.ts';
import { readPart } from '../http/validation.ts';

/** Its call is authenticated, and not yet authorized: that happens as it enters a route. */
export type Operation = (call: Call) => Promise<object>;

/** The client writes what it leaves out as null. */
const optionalName = z
  .string()
  .nullish()
  .transform((name) => name ?? undefined);

// Unknown fields are dropped and not refused, since newer clients add some.
export const inOrganization = z.object({ org: optionalName });
export const inScope = inOrganization.extend({ db: optionalName });
export const inDatabase = inOrganization.extend({ db: z.string() });
export const inWorkload = inDatabase.extend({
  service_name: optionalName,
  base_path: z.literal('', 'must be empty, since a service lies directly in its database').optional(),
});
export const inService = inWorkload.extend({ service_name: z.string() });

interface Naming {
  readonly org?: string;
  readonly db?: string;
  readonly service_name?: string;
}

export function operation<Fields extends Naming>(
  schema: z.ZodType<Fields>,
  handle: (call: Call, address: OrganizationAddress, fields: Fields) => Promise<object>,
): Operation {
  return (call) => {
    const fields = readPart('body', schema, call.body);
    return handle(call, addressOf(call, fields), fields);
  };
}

/** A request that names nothing is about whatever the token covers. */
function addressOf(
  { caller: { scope } }: Call,
  { org, db, service_name: service }: Naming,
): OrganizationAddress {
  const named = readAddress({ org, db, service });
  const organization = named.organization ?? scope.organization;
  if (organization === undefined) {
    throw new Refusal(
      'invalid',
      'This token spans the fleet, and the command names no organization. Give it a URI, or use a token of one organization.',
    );
  }
  return {
    ...named,
    organization,
    database: named.database ?? (org === undefined ? scope.database : undefined),
  };
}
