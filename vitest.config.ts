import { defineConfig } from 'vitest/config';
import { SkipReporter } from './packages/testkit/src/skip-reporter.ts';

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    reporters: ['default', new SkipReporter()],
  },
});
