import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { findCollector } from '@outfall/collector-binary';
import { available } from '@outfall/testkit/parts';
import { scratchFolder } from '@outfall/testkit/server-process';
import { beforeAll, describe, expect, test } from 'vitest';
import { json, launch, succeed } from './fixtures/cli-output.ts';
import { HAS_PTY, onTerminal } from './fixtures/cli-terminal.ts';
import { pathOf, useOutfall } from './fixtures/outfall.ts';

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

describe.skipIf(!available('collector'))('rollouts of real collectors', () => {
  const run = (...args) => succeed(outfall, args);
  const gate = join(dirname(collector), 'gate');
  let org = '';

  /** The real collector, which fails if the secret MODE is `broken`, and waits while the gate is there. */
  beforeAll(async () => {
    await outfall.request('DELETE', pathOf('pxt://acme'));
    const script = `#!/bin/sh
      [ "$1" = validate ] && exit 0
      grep -q broken "$(dirname "\${1#--config=file:}")/env.json" && exit 1
      while [ -d "${gate}" ]; do sleep 0.05; done
      exec "${await findCollector()}" "$@"`;
    await writeFile(collector, script, { mode: 0o755 });
    org = await outfall.organization('a', 'b');
  });

  test('a save shows its progress, which a pause holds and a resumption lets go on', async () => {
    await mkdir(gate);
    const saving = launch(outfall, ['secret', 'set', org, 'MODE=slow', '--wait']);
    await saving.says('stderr', '0 done, 1 restarting, 1 queued');
    const [{ id }] = await json(outfall, ['rollout', 'pause', org]);
    const terminal = HAS_PTY && onTerminal(outfall, ['rollout', 'status', `${id}`, '--wait']);
    await rm(gate, { recursive: true });

    await saving.says('stderr', `Rollout ${id}: 1 done, 0 restarting, 1 queued`);
    await saving.says('stderr', `Rollout ${id} is paused.`);
    expect((await run('rollout', 'status', org)).stdout).toMatch(
      new RegExp(`^${id} +${org} +paused +1 done`, 'm'),
    );
    if (terminal) await terminal.answer(`\r\x1b[K[##########----------] Rollout ${id}: 1 done`, '');

    await run('rollout', 'resume', `${id}`, '--wait');
    expect((await saving.ended).status).toBe(0);
    if (terminal)
      expect(await terminal.ended()).toMatchObject({
        status: 0,
        screen: expect.stringContaining('completed'),
      });
    expect(await json(outfall, ['rollout', 'list', org, '--limit', '1'])).toMatchObject([
      { id, state: 'completed', done: 2 },
    ]);
    const [{ name, revision }] = (await outfall.workload(`${org}:a`)).pods;
    expect((await run('db', 'status', `${org}:a`)).stdout).toMatch(
      new RegExp(`^${name} +${org}:a +${revision.slice(0, 12)} +yes$`, 'm'),
    );
  });

  test('a halt fails whoever waits for it', async () => {
    const saved = await outfall.cli(['secret', 'set', org, 'MODE=broken', '--wait', '--json']);
    const { position } = JSON.parse(saved.stdout);
    expect(saved.status).toBe(1);
    expect(saved.stderr).toMatch(new RegExp(`error: 1 workload failed.*Rollout ${position} is halted`, 's'));
    expect(await outfall.cli(['rollout', 'status', org, '--wait'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(
        `Rollout ${position} is halted: 1 workload failed, with 1 still queued.`,
      ),
    });
  });
});
