export const EVENT_SOURCE = '/outfall';

/** Holds what belongs to no organization: the tokens that span the fleet. */
export const FLEET_STREAM = 'fleet';

const ORGANIZATION_PREFIX = 'org-';
const DATABASE_PREFIX = 'db-';

/** An organization's commands share one stream, because its scopes interact. */
export function commandStream(organizationId: string | undefined): string {
  return organizationId === undefined ? FLEET_STREAM : ORGANIZATION_PREFIX + organizationId;
}

export function effectStream(databaseId: string): string {
  return DATABASE_PREFIX + databaseId;
}

export function organizationIdOf(stream: string): string | undefined {
  return stream.startsWith(ORGANIZATION_PREFIX) ? stream.slice(ORGANIZATION_PREFIX.length) : undefined;
}

export type Topic = 'changes' | 'effects';

export function topicOf(stream: string): Topic {
  return stream.startsWith(DATABASE_PREFIX) ? 'effects' : 'changes';
}
