import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { AWS_TEST_ENVIRONMENT } from '@outfall/testkit/collector';
import { startMoto } from '@outfall/testkit/moto';
import { available } from '@outfall/testkit/parts';
import { expect, onTestFinished, test } from 'vitest';
import { json, succeed } from './fixtures/cli-output.ts';
import { eventually, Outfall, pathOf } from './fixtures/outfall.ts';

async function start(env) {
  const outfall = await Outfall.start({ env });
  onTestFinished(() => outfall.stop('SIGKILL'));
  return outfall;
}

async function remove(outfall, uri) {
  await outfall.call('DELETE', pathOf(uri));
  await outfall.settled();
}

const exportersOf = async (outfall, uri) => JSON.parse((await outfall.pod(uri)).collector).exporters;

test.skipIf(!available('moto'))(
  'log groups are made before their config is used, follow the plan, and go with their owners',
  async () => {
    const { endpoint, stop } = await startMoto();
    onTestFinished(stop);
    const region = 'eu-west-1';
    const aws = new CloudWatchLogs({
      region,
      endpoint,
      credentials: { accessKeyId: 'id', secretAccessKey: 'secret' },
    });
    const outfall = await start({
      ...AWS_TEST_ENVIRONMENT,
      OUTFALL_BUILTIN: 'cloudwatch',
      OUTFALL_CLOUDWATCH_REGION: region,
      OUTFALL_CLOUDWATCH_ENDPOINT: endpoint,
    });
    const org = await outfall.organization('orders', 'orders/web', 'idle');
    const other = await outfall.organization('orders');
    const [orders, web, idle, stranger] = await Promise.all(
      [`${org}:orders`, `${org}:orders/web`, `${org}:idle`, `${other}:orders`].map(async (uri) => {
        const { headers } = (await exportersOf(outfall, uri))['otlp_http/logs/CLOUDWATCH'];
        return { logGroupName: headers['x-aws-log-group'], logStreamName: headers['x-aws-log-stream'] };
      }),
    );
    const retentions = async () =>
      Object.fromEntries(
        (await aws.describeLogGroups({})).logGroups.map((group) => [
          group.logGroupName,
          group.retentionInDays,
        ]),
      );
    const expectDays = (...days) =>
      eventually(async () =>
        expect(await retentions()).toEqual(
          Object.fromEntries(days.map(([{ logGroupName }, count]) => [logGroupName, count])),
        ),
      );

    await aws.putLogEvents({ ...web, logEvents: [{ timestamp: Date.now(), message: 'hello' }] });
    expect(await json(outfall, ['service', 'logs', `${org}:orders/web`])).toMatchObject([{ body: 'hello' }]);
    expect((await outfall.get(`${org}:orders`, '/logs')).items).toEqual([]);
    await expectDays([orders, 1], [idle, 1], [stranger, 1]);

    await outfall.post(`${org}:idle`, '/stop');
    const restarts = await outfall.restarts(`${org}:orders`);
    await succeed(outfall, ['org', 'set-plan', org, 'pro']);
    await expectDays([orders, 7], [idle, 7], [stranger, 1]);
    expect(await outfall.restarts(`${org}:orders`)).toEqual(restarts);

    await remove(outfall, `${org}:orders/web`);
    const { logStreams } = await aws.describeLogStreams({ logGroupName: orders.logGroupName });
    expect(logStreams.map(({ logStreamName }) => logStreamName).sort()).toEqual([
      orders.logStreamName,
      orders.logStreamName.replace('/logs', '/spans'),
    ]);
    await remove(outfall, `${org}:orders`);
    await expectDays([idle, 7], [stranger, 1]);
    await remove(outfall, org);
    await expectDays([stranger, 1]);
  },
);

test("files follow the plan, and a database's deletion takes its services' files too", async () => {
  const outfall = await start();
  const org = await outfall.organization('orders', 'orders/web', 'kept');
  const [orders, web, kept] = await Promise.all(
    ['orders', 'orders/web', 'kept'].map(
      async (name) => (await exportersOf(outfall, `${org}:${name}`))['file/logs/CLOUDWATCH'].path,
    ),
  );
  for (const path of [orders, web, kept]) await writeFile(path, '{}\n');

  await outfall.call('PUT', `${pathOf(org)}/plan`, { plan: 'pro' });
  await eventually(async () =>
    expect(await readFile(join(kept, '../../retention-days'), 'utf8')).toBe('7\n'),
  );
  await remove(outfall, `${org}:orders`);

  const root = join(outfall.dataDir, 'telemetry');
  expect((await readdir(root)).map((name) => join(root, name))).toEqual([join(kept, '../..')]);
  expect(await readFile(kept, 'utf8')).toBe('{}\n');
});
