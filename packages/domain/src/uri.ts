import { readName } from './name.ts';
import { Refusal } from './refusal.ts';

/** What a URI names: the fleet when empty, else an organization, a database or a service. */
export interface Address {
  readonly organization?: string;
  readonly database?: string;
  readonly service?: string;
}

export const FLEET_URI = 'pxt://';

const URI = /^pxt:\/\/(?:([^:/]+)(?::([^:/]+)(?:\/([^:/]+))?)?\/?)?$/i;

export function parseUri(text: string): Address {
  const match = URI.exec(text.trim());
  if (!match) {
    throw new Refusal('invalid', 'Write the URI as pxt://ORG, pxt://ORG:DB or pxt://ORG:DB/SERVICE.');
  }
  const [, organization, database, service] = match;
  return {
    organization: organization && readName('organization', organization),
    database: database && readName('database', database),
    service: service && readName('service', service),
  };
}

export function formatUri({ organization = '', database, service }: Address): string {
  return `${FLEET_URI}${organization}${database ? `:${database}` : ''}${service ? `/${service}` : ''}`;
}

/** Also the answer for what exists outside a token's scope, so the two cannot be told apart. */
export function notFound(address: Address): Refusal {
  return new Refusal('not_found', `${formatUri(address)} does not exist, or this token cannot see it.`);
}
