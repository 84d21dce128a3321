import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from './server-process.ts';

const VITEST = join(import.meta.dirname, '../../../node_modules/.bin/vitest');
const SAMPLE = `
  test('runs', () => {});
  describe.skipIf(true)('with moto', () => test('waits', () => {}));
  test('gives up', ({ skip }) => skip());`;

async function runSample(noSkips, ...args) {
  const cwd = await scratchFolder('skips');
  writeFileSync(join(cwd, 'sample.test.js'), SAMPLE);
  const reporter = `--reporter=${join(import.meta.dirname, 'skip-reporter.ts')}`;
  const env = { PATH: process.env.PATH, HOME: cwd, OUTFALL_TEST_NO_SKIPS: noSkips };
  return spawnSync(VITEST, ['run', '--globals', reporter, ...args], { cwd, env, encoding: 'utf8' });
}

test('a run with skips passes, and says what was skipped and how to enable it', async () => {
  const { status, stdout } = await runSample('');

  expect(status).toBe(0);
  expect(stdout).toContain('Skipped:\n  sample.test.js > with moto\n  sample.test.js > gives up\n');
  expect(stdout).toContain('moto: run .ci/install-moto');
});

test('with no skips allowed a skip fails the run, but a test left out by name does not', async () => {
  expect((await runSample('1')).status).toBe(1);
  expect((await runSample('1', '-t', 'runs')).status).toBe(0);
});
