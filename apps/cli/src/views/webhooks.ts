import type { WebhookView } from '@outfall/client';
import { count, shortType } from '@outfall/wording';
import type { Columns } from '../terminal/table.ts';
import { paint } from '../terminal/text.ts';
import { toTheSecond } from './history.ts';

export const WEBHOOK_COLUMNS: Columns<WebhookView> = {
  ID: ({ id }) => id,
  SCOPE: ({ scope }) => scope,
  ORIGIN: ({ origin }) => origin,
  STATE: ({ state }) => (state === 'failing' ? paint('red', state) : state),
  DELIVERED: ({ delivered }) => `${delivered ?? ''}`,
  FILTERS: describeFilters,
  PROBLEM: problemOf,
};

function describeFilters({ filters }: WebhookView): string {
  return Object.entries({ ...filters, type: filters.type?.map((type) => shortType({ type })) })
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`))
    .join(' ');
}

function problemOf({ failure }: WebhookView): string {
  if (!failure) return '';
  const { position, attempts, since, error } = failure;
  return `Event ${position} failed ${count(attempts, 'time')} since ${toTheSecond(since)}. ${error}`;
}
