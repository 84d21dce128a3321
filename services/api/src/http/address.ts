import { type Address, type Caller, readName } from '@outfall/domain';
import type { FastifyRequest } from 'fastify';
import type { Place } from './route.ts';

type Names = Partial<Record<'org' | 'db' | 'service', string>>;

export function addressOf(place: Place, request: FastifyRequest, caller: Caller): Address {
  if (place === 'caller') return caller.scope;
  return readAddress(request.params as Names);
}

export function readAddress({ org, db, service }: Names): Address {
  return {
    organization: org === undefined ? undefined : readName('organization', org),
    database: db === undefined ? undefined : readName('database', db),
    service: service === undefined ? undefined : readName('service', service),
  };
}
