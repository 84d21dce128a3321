import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { scratchFolder } from '@outfall/testkit/server-process';
import { expect, test } from 'vitest';
import { succeed } from './fixtures/cli-output.ts';
import { useOutfall } from './fixtures/outfall.ts';

const collector = join(await scratchFolder('collector'), 'otelcol');
const outfall = useOutfall({ env: { OUTFALL_RUNTIME: 'process', OUTFALL_COLLECTOR: collector } });

test('wait says what holds it up, times out, and fails once a start has', async () => {
  const db = 'pxt://acme:orders';
  await succeed(outfall, ['db', 'create', db]);
  await succeed(outfall, ['secret', 'set', db, 'A=own']);
  const stuck = await outfall.cli(['wait', '--timeout', '3s']);
  expect(stuck).toMatchObject({ status: 1, stdout: '' });
  expect(stuck.stderr).toMatch(/restart-worker: .*OUTFALL_COLLECTOR.*Timed out/s);

  await writeFile(collector, '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  const failed = await outfall.cli(['wait', db, '--json']);
  expect(failed).toMatchObject({ status: 1, stderr: expect.stringContaining('1 workload failed') });
  expect(JSON.parse(failed.stdout)).toMatchObject({ applied: true, failures: [{ subject: db }] });

  // The database overrides this key, so its failure is not this save's.
  await succeed(outfall, ['secret', 'set', 'pxt://acme', 'A=shared', '--wait']);
  expect((await outfall.cli(['secret', 'set', db, 'A=new', '--wait'])).status).toBe(1);
  expect((await succeed(outfall, ['db', 'status', db])).stdout).toContain('Failed: ');
});
