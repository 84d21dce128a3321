import { execFile } from 'node:child_process';
import { readdir } from 'node:fs/promises';
import { promisify } from 'node:util';
import { available } from '@outfall/testkit/parts';
import { scratchFolder } from '@outfall/testkit/server-process';
import { expect, test } from 'vitest';
import { ROOT } from '../scripts/bundle.ts';
import { BIN } from './fixtures/outfall.ts';

test.skipIf(!available('collector'))(
  'the demo shows telemetry arriving, and leaves neither a file nor a server',
  { timeout: 120_000 },
  async () => {
    const TMPDIR = await scratchFolder('demo');
    const { stdout } = await promisify(execFile)(process.execPath, ['scripts/demo.ts', BIN], {
      cwd: ROOT,
      env: { ...process.env, TMPDIR, TSX_DISABLE_CACHE: '1' },
    });

    expect(stdout).toMatch(/5 of 5 traces with an error\n +5 of 5 slow traces/);
    expect(stdout).toMatch(/DEMO +logs +10 +0 .* ok\n.*Trace \w{32}.*└─ .*restart\.completed/s);
    expect(await readdir(TMPDIR)).toEqual([]);
    await expect(fetch(/Outfall is at (\S+),/.exec(stdout)[1])).rejects.toThrow();
  },
);
