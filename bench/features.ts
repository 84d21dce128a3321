import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chromiumPath, installedPath } from '@outfall/testkit/installed';
import pLimit from 'p-limit';
import { chromium } from 'playwright-core';
import type { Bench } from './bench.ts';
import { targetsOf } from './contenders/contender.ts';
import { startOutfall } from './contenders/outfall.ts';
import { besidePxt } from './features/beside-pxt.ts';
import { timeStreams, timeWebhook } from './features/followers.ts';
import { timeKeys } from './features/keys.ts';
import { timeLists } from './features/lists.ts';
import { timeOrganization } from './features/organization.ts';
import { type Size, Stage } from './features/stage.ts';
import { timeTelemetry } from './features/telemetry.ts';
import { printColumns } from './report.ts';

const SIZES: Readonly<Record<string, Size>> = {
  small: { keys: 10, spans: 100, running: 10, listed: 100, organizations: 10, readers: 5 },
  large: { keys: 1000, spans: 10_000, running: 1000, listed: 10_000, organizations: 1000, readers: 500 },
};

/** Every other feature, with a small input and with a hundred times as much. `--contenders` picks columns. */
export async function features(bench: Bench): Promise<void> {
  const executablePath = chromiumPath();
  const args = ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  const browser = executablePath ? await chromium.launch({ executablePath, args }) : undefined;
  if (!browser) console.log('The console is left out: run .ci/install-chromium.');

  const columns = new Map<string, Stage['results']>();
  for (const engine of ['Postgres', 'Embedded']) {
    for (const [name, size] of Object.entries(SIZES)) {
      if (!bench.wanted(`${engine}, ${name}`)) continue;
      const databaseUrl = engine === 'Postgres' ? await bench.database() : undefined;
      const stage = new Stage(await startOutfall({ databaseUrl }), size, bench.rounds, browser);
      await timeAll(stage);
      columns.set(`${engine}, ${name}`, stage.results);
    }
  }
  await browser?.close();

  if (columns.size > 0) printColumns('Features, median ms', columns);

  if (!bench.wanted('pxt')) return;
  if (existsSync(installedPath('pixeltable', 'bin', 'pxt'))) await besidePxt(await bench.database());
  else console.log('pxt is left out: run .ci/install-pixeltable.');
}

async function timeAll(stage: Stage): Promise<void> {
  const { outfall, size } = stage;
  const { env } = outfall;
  const targets = targetsOf(1, size.running);
  const names = Array.from({ length: size.organizations }, (_, index) => `org${index}`);
  await pLimit(32).map(names, (name) => outfall.call('POST', '/v1/orgs', { name }));
  const set = { LEAKED: 'old', OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO: 'http://127.0.0.1:1' };
  await outfall.call('PATCH', '/v1/orgs/org0/secrets', { set });
  await pLimit(32).map(targets, ({ database: name }) => outfall.call('POST', '/v1/orgs/org0/dbs', { name }));
  await outfall.quiet?.();

  await timeKeys(stage);
  await timeTelemetry(stage);
  await timeOrganization(stage);
  await outfall.stop();

  // From here on no worker runs, so that what a save or a new database sets off is not measured along.
  const keys = {
    OUTFALL_MASTER_KEY: randomBytes(32).toString('base64'),
    OUTFALL_PREVIOUS_MASTER_KEY: env.OUTFALL_MASTER_KEY,
  };
  stage.outfall = await startOutfall({ env: { ...env, ...keys }, only: ['api', 'notifier'] });
  await stage.time('Rotate the master key: API', () => stage.outfall.call('POST', '/v1/key/rotate'), 1);
  await timeStreams(stage);
  await timeWebhook(stage);
  await timeLists(stage);
  await stage.outfall.stop();
}
