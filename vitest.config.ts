import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    globalSetup: ['./packages/testkit/src/global-setup.ts', './tests/fixtures/bundle-setup.ts'],
    reporters: ['default', './packages/testkit/src/skip-reporter.ts'],
  },
});
