import { FLEET_URI, formatUri, parseUri } from '@outfall/domain/browser';

/** The fleet has no name, and no organization can have this one. */
const FLEET = '-';

export type Level = 'fleet' | 'organization' | 'database';

export function levelOf(scope: string): Level {
  const { organization, database } = parseUri(scope);
  return database ? 'database' : organization ? 'organization' : 'fleet';
}

export function organizationOf(uri: string): string {
  return formatUri({ organization: parseUri(uri).organization });
}

/** `/acme:orders/backends` */
export function hrefOf(scope: string, page = 'overview'): string {
  return `/${scope.slice(FLEET_URI.length) || FLEET}/${page}`;
}

/** Nothing if the segment of a path names no scope. */
export function scopeOf(segment: string): string | undefined {
  try {
    return formatUri(segment === FLEET ? {} : parseUri(FLEET_URI + decodeURIComponent(segment)));
  } catch {
    return undefined;
  }
}

export interface PageProps {
  readonly scope: string;
}
