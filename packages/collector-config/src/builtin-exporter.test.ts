import { createHash, createHmac } from 'node:crypto';
import { readdir, readFile, stat, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AWS_TEST_ENVIRONMENT } from '@outfall/testkit/collector';
import { collectorInputs } from '@outfall/testkit/collector-inputs';
import { freePort } from '@outfall/testkit/free-port';
import { readRecords } from '@outfall/testkit/otlp-records';
import { gauge, logRecord, send, span } from '@outfall/testkit/otlp-requests';
import type { SinkRequest } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { scratchFolder } from '@outfall/testkit/server-process';
import { describe, expect } from 'vitest';
import { test, times, until } from './fixtures/pod.ts';
import { MASKING_VARIABLES, POD_NAME_VARIABLE, POD_NAMESPACE_VARIABLE } from './index.ts';

const CLOUDWATCH = {
  kind: 'cloudwatch',
  region: 'eu-west-1',
  logGroup: '/outfall/orders',
  logStream: 'logs',
  spanStream: 'spans',
} as const;
const POD = { ...MASKING_VARIABLES, [POD_NAME_VARIABLE]: 'orders-0', [POD_NAMESPACE_VARIABLE]: 'acme' };

const SERVICES = { traces: 'xray', logs: 'logs', metrics: 'monitoring' };

/** Signature Version 4, as AWS checks it. */
function isSigned({ signal, path, headers, sent }: SinkRequest) {
  const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest('hex');
  const [, names = '', signature] =
    /SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization ?? '') ?? [];
  const time = headers['x-amz-date'] ?? '';
  const scope = [time.slice(0, 8), 'eu-west-1', SERVICES[signal], 'aws4_request'];
  const signedHeaders = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const request = ['POST', path, '', signedHeaders.join(''), names, sha256(sent)].join('\n');
  const expected = [...scope, ['AWS4-HMAC-SHA256', time, scope.join('/'), sha256(request)].join('\n')].reduce(
    (key, part) => createHmac('sha256', key).update(part).digest(),
    Buffer.from(`AWS4${AWS_TEST_ENVIRONMENT.AWS_SECRET_ACCESS_KEY}`),
  );
  return expected.toString('hex') === signature;
}

function cloudWatchVerdict(request: SinkRequest) {
  if (!isSigned(request)) return 403;
  const { signal, body, logs, metrics } = request;
  const fits = {
    traces: body.length <= 5e6,
    logs: body.length + 26 * logs.length <= 2 ** 20,
    metrics: body.length <= 1e6 && metrics.length <= 1000,
  };
  return fits[signal] ? 200 : 413;
}

async function storedLines(directory: string, name: string) {
  const lines = (await readFile(join(directory, name), 'utf8')).trim().split('\n');
  return lines.flatMap((line) => readRecords(JSON.parse(line)).logs.map(({ body }) => body));
}

describe.skipIf(!available('collector'))('the built-in backend', () => {
  test("CloudWatch gets signed requests within its caps: all logs, its share of traces, the application's metrics", async ({
    sink,
    collector,
  }) => {
    const aws = await sink({ judge: cloudWatchVerdict });
    const builtin = { ...CLOUDWATCH, endpoint: aws.url };
    const pod = await collector(
      collectorInputs(
        { OTEL_TRACES_SAMPLER_ARG__CLOUDWATCH: '0' },
        { builtin, applicationScope: 'our "app"', host: 'kubernetes' },
      ),
      POD,
    );

    await send(pod.url, 'traces', [span({ name: 'ordinary' }), span({ name: 'failed', error: 'no' })]);
    await send(
      pod.url,
      'logs',
      times(1000, () => logRecord('x'.repeat(6000))),
      { scope: { name: 'library' } },
    );
    await send(
      pod.url,
      'metrics',
      times(2500, (index) => gauge('own', index)),
      { scope: { name: 'our "app"' } },
    );
    await send(pod.url, 'metrics', [gauge('foreign', 1)], { scope: { name: 'library' } });
    await pod.stop();

    expect(aws.spans.map(({ name }) => name)).toEqual(['failed']);
    expect(aws.logs).toHaveLength(1000);
    expect(aws.metrics.map(({ name }) => name)).toEqual(times(2500, () => 'own'));
    expect(
      new Set(
        aws.requests.map(({ path, headers }) =>
          [path, headers['x-aws-log-group'], headers['x-aws-log-stream']].join(' ').trim(),
        ),
      ),
    ).toEqual(new Set(['/v1/traces /outfall/orders spans', '/v1/logs /outfall/orders logs', '/v1/metrics']));
  });

  test('a pod whose web identity AWS does not answer still starts, and serves its other backends', async ({
    sink,
    collector,
  }) => {
    const [aws, backend] = [await sink(), await sink()];
    const tokenFile = join(await scratchFolder('identity'), 'token');
    await writeFile(tokenFile, 'token');
    const pod = await collector(
      collectorInputs(
        { OTEL_EXPORTER_OTLP_ENDPOINT: backend.url },
        { builtin: { ...CLOUDWATCH, endpoint: aws.url }, host: 'kubernetes' },
      ),
      {
        ...POD,
        AWS_ACCESS_KEY_ID: '',
        AWS_SECRET_ACCESS_KEY: '',
        AWS_ROLE_ARN: 'arn:aws:iam::123456789012:role/orders',
        AWS_WEB_IDENTITY_TOKEN_FILE: tokenFile,
        AWS_ENDPOINT_URL: `http://127.0.0.1:${await freePort()}`,
        AWS_MAX_ATTEMPTS: '1',
      },
    );

    await send(pod.url, 'logs', [logRecord('hello')]);
    await until(() => backend.logs.length > 0 && /Will retry.*retrieving credentials/.test(pod.log()));

    expect(backend.logs.map(({ body }) => body)).toEqual(['hello']);
    expect(aws.requests).toEqual([]);
  });

  test('files keep their earlier lines across a restart, in a private folder', async ({ collector }) => {
    const directory = join(await scratchFolder('builtin'), 'a $folder');
    const pod = await collector(collectorInputs({}, { builtin: { kind: 'files', directory } }));

    await send(pod.url, 'logs', [logRecord('before')]);
    await pod.stop();
    await pod.start();
    await send(pod.url, 'logs', [logRecord('after')]);
    await pod.stop();

    expect(await storedLines(directory, 'logs.jsonl')).toEqual(['before', 'after']);
    expect((await stat(directory)).mode & 0o777).toBe(0o700);
  });

  test('a full file is rotated, and only the three newest old ones stay', async ({ collector }) => {
    const directory = await scratchFolder('builtin');
    const pod = await collector(collectorInputs({}, { builtin: { kind: 'files', directory } }));

    for (const round of [1, 2, 3, 4, 5]) {
      await pod.stop();
      await writeFile(join(directory, 'logs.jsonl'), '');
      await truncate(join(directory, 'logs.jsonl'), 32 * 2 ** 20);
      await pod.start();
      await send(pod.url, 'logs', [logRecord(`round ${round}`)]);
    }
    await expect.poll(() => storedLines(directory, 'logs.jsonl'), { timeout: 30_000 }).toEqual(['round 5']);

    const oldFiles = async () => (await readdir(directory)).filter((name) => /^logs-.*\.jsonl$/.test(name));
    await expect.poll(oldFiles, { timeout: 30_000 }).toHaveLength(3);
  });
});
