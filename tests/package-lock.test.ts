import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { needingNewerNode } from './fixtures/engines.ts';

const lock = JSON.parse(readFileSync(new URL('../package-lock.json', import.meta.url), 'utf8'));

test('every locked package supports the oldest Node that Outfall does', () => {
  expect(needingNewerNode(lock, lock.packages[''])).toEqual([]);
});

test('the lockfile names no registry, so that it installs through any', () => {
  const fetched = Object.entries(lock.packages).filter(([, { resolved, link }]) => resolved && !link);
  expect(fetched.map(([path]) => path)).toEqual([]);
});
