import { type Address, parseUri } from '@outfall/domain/browser';
import { OutfallError } from './outfall-error.ts';

export function addressOf(uri: string): Address {
  try {
    return parseUri(uri);
  } catch (error) {
    throw new OutfallError('invalid', (error as Error).message);
  }
}

export function pathOf(uri: string): string {
  const { organization, database, service } = addressOf(uri);
  const parts = [
    organization && `/orgs/${organization}`,
    database && `/dbs/${database}`,
    service && `/services/${service}`,
  ];
  return `/v1${parts.join('')}`;
}

/** Escaping is not enough: `..` survives it, and would turn a backend's removal into its database's. */
export function segment(what: string, text: string): string {
  if (/^\w+$/.test(text.trim())) return text.trim();
  throw new OutfallError('invalid', `${what} has only letters, digits and underscores.`);
}
