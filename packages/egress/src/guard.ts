import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { type AllowList, isAddressAllowed, isHostAllowed, isHostListed } from '@outfall/domain';
import { EgressError, failAs } from './egress-error.ts';

type Resolver = (host: string) => Promise<readonly string[]>;

export interface Guard {
  /** The addresses that a request to `host` may connect to: at least one, or it throws `EgressError`. */
  addressesOf(host: string): Promise<readonly string[]>;
}

export function createGuard(allow: AllowList, resolve: Resolver = resolveWithSystem): Guard {
  return {
    async addressesOf(host: string): Promise<readonly string[]> {
      // An internal name is not even looked up, or the answer would tell a tenant which ones exist.
      if (!isHostAllowed(host, allow)) throw new EgressError('blocked');
      if (isIP(host)) return [host];
      const addresses = await resolve(host).catch(failAs('dns'));
      if (addresses.length === 0) throw new EgressError('dns');
      if (isHostListed(host, allow)) return addresses;
      const allowed = addresses.filter((address) => isAddressAllowed(address, allow));
      if (allowed.length === 0) throw new EgressError('blocked');
      return allowed;
    },
  };
}

async function resolveWithSystem(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}
