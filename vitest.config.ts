import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Much of the time goes to waiting for servers, so even two cores keep two files busy.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    testTimeout: 60_000,
    hookTimeout: 120_000,
    globalSetup: ['./packages/testkit/src/global-setup.ts', './tests/fixtures/bundle-setup.ts'],
    reporters: ['default', './packages/testkit/src/skip-reporter.ts'],
  },
});
