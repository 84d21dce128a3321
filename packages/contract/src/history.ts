import { digits, MAX_PAGE_ITEMS, pageQuery } from './shapes.ts';

export const historyQuery = pageQuery.extend({
  limit: digits(1, MAX_PAGE_ITEMS).default(100),
  cursor: digits(1, Number.MAX_SAFE_INTEGER).optional().describe('The `next` of the page before.'),
});
