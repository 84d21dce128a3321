import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { consume } from '@outfall/consumer';
import { kafkaJars } from '@outfall/testkit/installed';
import { withAdmin } from '@outfall/testkit/kafka';
import { available } from '@outfall/testkit/parts';
import { startTcpProxy } from '@outfall/testkit/tcp-proxy';
import { CloudEvent } from 'cloudevents';
import { build } from 'esbuild';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../scripts/bundle.ts';
import { installExample, linesFor } from './fixtures/example-consumer.ts';
import { eventually, useOutfall } from './fixtures/outfall.ts';
import { openStream, positionsOf } from './fixtures/stream.ts';

async function settledLog(outfall) {
  await outfall.settled();
  return outfall.history('pxt://');
}

async function execute(url, statement) {
  const client = new pg.Client(url.href);
  await client.connect();
  await client.query(statement).finally(() => client.end());
}

test('the consumer loads none of the server', async () => {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ['packages/consumer/src/index.ts'],
    bundle: true,
    write: false,
    metafile: true,
    platform: 'node',
    format: 'esm',
    external: ['pino'],
  });
  const workspaces = Object.keys(metafile.inputs).filter((path) => !path.startsWith('node_modules/'));
  expect(new Set(workspaces.map((path) => path.split('/')[1]))).toEqual(
    new Set(['bus', 'client', 'consumer', 'disk', 'domain']),
  );
});

describe('over HTTP', () => {
  const outfall = useOutfall();

  test("the example follows its token's scope, goes on from its checkpoint, and ends with the token", async () => {
    const org = await outfall.organization('orders', 'sibling');
    const scope = `${org}:orders`;
    const { id, token } = await outfall.call('POST', '/v1/tokens', { name: 'a', role: 'viewer', scope });
    const env = { OUTFALL_URL: outfall.url, OUTFALL_TOKEN: token };
    const example = await installExample();
    const untilCurrent = async () => {
      await outfall.settled();
      const expected = linesFor(await outfall.history(scope));
      await eventually(() => expect(example.lines, example.stderr).toEqual(expected));
    };

    const first = example.run(env);
    await untilCurrent();
    expect(await first.stop()).toBe(0);
    await outfall.save(org, { MEANWHILE: '1' });
    const second = example.run(env);
    await untilCurrent();

    await outfall.call('DELETE', `/v1/tokens/${id}`);
    expect(await second.closed).toBe(1);
    expect(example.stderr).toContain('The token is unknown, expired or revoked.');
  });

  test('an event whose handler throws stays ahead of the checkpoint', async () => {
    const org = await outfall.organization();
    const saves = [await outfall.save(org, { A: '1' }), await outfall.save(org, { A: '2' })];
    const saved = [];
    const consuming = consume({
      url: outfall.url,
      token: outfall.token,
      scope: org,
      filters: { type: 'secrets.changed' },
      checkpoint: { load: async () => undefined, save: async (checkpoint) => saved.push(checkpoint) },
      handle({ position }) {
        if (position === saves[1].position) throw new Error('Not now');
      },
    });

    await expect(consuming).rejects.toThrow('Not now');
    expect(saved.at(-1)).toEqual({ position: saves[0].position, epoch: 1 });
  });
});

describe.skipIf(!available('kafka') || !available('postgres'))('over Kafka', () => {
  const outfall = useOutfall({ stack: 'kafka' });
  const topics = () => ['changes', 'effects'].map((topic) => `${outfall.env.OUTFALL_KAFKA_PREFIX}.${topic}`);
  const overHttp = () => ({ OUTFALL_URL: outfall.url, OUTFALL_TOKEN: outfall.token });
  const overKafka = () => {
    const { OUTFALL_KAFKA_BROKERS, OUTFALL_KAFKA_PREFIX } = outfall.env;
    return { ...overHttp(), OUTFALL_KAFKA_BROKERS, OUTFALL_KAFKA_PREFIX };
  };

  test.skipIf(!kafkaJars())("Kafka's own console consumer reads valid CloudEvents", async () => {
    await outfall.save(await outfall.organization('orders'), { REGION: 'eu' });
    const log = await settledLog(outfall);

    const { stdout } = await promisify(execFile)('java', [
      ...['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-cp', join(kafkaJars(), '*')],
      'org.apache.kafka.tools.consumer.ConsoleConsumer',
      ...['--bootstrap-server', outfall.env.OUTFALL_KAFKA_BROKERS, '--include', topics().join('|')],
      ...['--from-beginning', '--max-messages', `${log.length}`, '--timeout-ms', '40000'],
    ]);

    const lines = stdout.split('\n').filter((line) => line.startsWith('{'));
    const events = lines.map((line) => JSON.parse(line)).sort((a, b) => a.position - b.position);
    expect(events).toEqual(log);
    for (const event of events) expect(new CloudEvent(event, true).validate()).toBe(true);
  });

  test('with the topics deleted, the services and the example recover and miss nothing', async () => {
    const org = await outfall.organization('orders');
    const api = await startTcpProxy(outfall.port);
    onTestFinished(() => api.close());
    const env = { ...overKafka(), OUTFALL_URL: `http://127.0.0.1:${api.port}` };
    const example = await installExample();
    const untilCurrent = async () => {
      const expected = linesFor(await settledLog(outfall));
      await eventually(() => expect(example.lines, example.stderr).toEqual(expected));
    };
    const first = example.run(env);
    await untilCurrent();
    expect(await first.stop()).toBe(0);

    await outfall.save(org, { LOST: 'with the topics' });
    await eventually(async () => {
      const { consumers } = await outfall.get('pxt://', '/status');
      expect(consumers.find(({ name }) => name === 'relay').lag).toBe(0);
    });
    const brokers = outfall.env.OUTFALL_KAFKA_BROKERS.split(',');
    await withAdmin(brokers, (admin) => admin.deleteTopics({ topics: topics(), timeout: 30_000 }));
    example.run(env);
    await outfall.save(org, { LATER: '1' });
    await untilCurrent();
    expect((await outfall.pod(`${org}:orders`)).env).toMatchObject({ LOST: 'with the topics', LATER: '1' });

    // Now only the new topics can bring these.
    api.cut();
    await outfall.save(org, { LAST: '1' });
    await untilCurrent();
  }, 180_000);

  test('after a restore, readers on either transport are told to rewind', async () => {
    const org = await outfall.organization();
    const kept = await settledLog(outfall);
    const url = new URL(outfall.env.OUTFALL_DATABASE_URL);
    const backup = new URL(`${url.pathname}_backup`, url);
    await outfall.stop();
    await execute(
      new URL('/postgres', url),
      `create database ${backup.pathname.slice(1)} template ${url.pathname.slice(1)}`,
    );
    await outfall.resume();

    for (const value of ['1', '2', '3']) await outfall.save(org, { LOST: value });
    const lost = (await settledLog(outfall)).slice(kept.length);
    const examples = [await installExample(), await installExample()];
    for (const [index, env] of [overHttp(), overKafka()].entries()) examples[index].run(env);
    for (const { lines } of examples)
      await eventually(() => expect(lines).toEqual(linesFor([...kept, ...lost])));

    await outfall.stop();
    outfall.env.OUTFALL_DATABASE_URL = backup.href;
    expect(await outfall.cli(['recover', '--yes'], { env: outfall.env })).toMatchObject({ status: 0 });
    await outfall.resume();
    for (const value of ['1', '2', '3', '4']) await outfall.save(org, { NEW: value });

    const fresh = (await settledLog(outfall)).slice(kept.length);
    const { position, epoch } = fresh.at(-1);
    const rewind = `The log was restored. Events after ${kept.length} are void, and new ones take their positions.`;
    for (const example of examples) {
      const expected = [...linesFor([...kept, ...lost]), rewind, ...linesFor(fresh)];
      await eventually(() => expect(example.lines, example.stderr).toEqual(expected));
      await eventually(async () => expect(await example.checkpoint()).toBe(`${position}@${epoch}`));
    }

    const read = async (id) => {
      const stream = await openStream(outfall, 'pxt://', '?follow=false', {
        headers: { 'last-event-id': id },
      });
      await stream.closed;
      return [stream.rewind, positionsOf(stream.events)[0]];
    };
    expect(await read(`${lost[1].position}`)).toEqual([{ position: kept.length, epoch }, kept.length + 1]);
    expect(await read('1')).toEqual([{ position: 1, epoch }, 2]);
    expect(await read(`${position - 1}@${epoch}`)).toEqual([undefined, position]);
    expect(await read(`${position}@${epoch + 1}`)).toEqual([{ position: 0, epoch }, 1]);
  }, 180_000);
});
