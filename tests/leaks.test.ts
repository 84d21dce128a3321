import { randomBytes, randomUUID } from 'node:crypto';
import { Secret } from '@outfall/domain';
import { connectServer } from '@outfall/postgres';
import { createCertificates } from '@outfall/testkit/certificates';
import { readTopic } from '@outfall/testkit/kafka';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { recordedLog } from '@outfall/testkit/recorded-log';
import { sql } from 'kysely';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ENDPOINTS, pathAt } from './fixtures/endpoints.ts';
import { pathOf, useOutfall } from './fixtures/outfall.ts';

const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO';
const HEADERS = 'OTEL_EXPORTER_OTLP_HEADERS__TEMPO';

/** How `text` shows inside a longer value. Base64 has three spellings, by where in the value it starts. */
function spellingsOf(text) {
  const inBase64 = [0, 1, 2].map((skipped) =>
    Buffer.from(text).subarray(skipped).toString('base64').slice(0, -4),
  );
  const plain = [text, encodeURIComponent(text), ...inBase64];
  return [...plain, ...plain.map((spelling) => Buffer.from(spelling).toString('hex'))];
}

describe.skipIf(!['postgres', 'kafka'].every(available))('secrets', () => {
  const outfall = useOutfall({ stack: 'kafka', env: { OUTFALL_LOG_LEVEL: 'debug' } });
  const postgres = {};
  beforeAll(() => {
    Object.assign(
      postgres,
      connectServer(new Secret(outfall.env.OUTFALL_DATABASE_URL), recordedLog().logger),
    );
    return postgres.close;
  });
  const rowsOf = async (query) => (await query.execute(postgres.db)).rows;

  async function everyTable() {
    const tables = await rowsOf(sql`select tablename from pg_tables where schemaname = current_schema()`);
    const dump = ({ tablename }) => rowsOf(sql`select row::text from ${sql.table(tablename)} row`);
    return JSON.stringify(await Promise.all(tables.map(dump)));
  }

  test('show in no table, message, log line, metric or answer, whether they were taken or refused', async () => {
    const core = randomBytes(12).toString('hex');
    const marker = `mk+${core}/=`;
    const { client } = await createCertificates();
    const sink = await startOtlpSink({ judge: () => 401 });
    onTestFinished(sink.close);
    const org = await outfall.organization('orders', 'orders/web');
    const db = `${org}:orders`;
    const keyed = () => ({ headers: { 'idempotency-key': randomUUID() } });
    const token = await outfall.call(
      'POST',
      '/v1/tokens',
      { name: 'ci', role: 'viewer', scope: db },
      keyed(),
    );
    const shownOnce = outfall.answers.pop();

    const secrets = `${pathOf(db)}/secrets`;
    const grafana = {
      provider: 'grafana',
      endpoint: 'https://x.grafana.net/otlp',
      fields: { instanceId: '1', token: marker },
    };
    const taken = [
      [
        'PATCH',
        `${pathOf(org)}/secrets`,
        { set: { [ENDPOINT]: sink.url, [HEADERS]: `k=${encodeURIComponent(marker)}` } },
      ],
      ['PATCH', `${secrets}?dryRun=true`, { set: { API_KEY: marker, [HEADERS]: `k=${marker}` } }],
      ['PATCH', secrets, { set: { API_KEY: marker } }],
      ['PATCH', secrets, { set: { API_KEY: marker } }],
      [
        'PATCH',
        secrets,
        {
          set: {
            OTEL_EXPORTER_OTLP_ENDPOINT: 'https://b.example.com',
            OTEL_EXPORTER_OTLP_CLIENT_KEY: client.key,
            OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: client.cert,
          },
        },
      ],
      ['PUT', `${pathOf(db)}/backends/grafana`, grafana],
      ['POST', `${pathOf(db)}/backends/tempo/test`, undefined],
      ['POST', `${pathOf(db)}/backends/tempo/test`, { set: { [HEADERS]: `own=${marker}` } }],
    ];
    const misplaced = [
      { API_KEY: `${marker}\0` },
      { API_KEY: marker.repeat(3000) },
      { API_KEY: [marker] },
      { OUTFALL_KEY: marker },
      { [`PW=${core.slice(0, 12)}`]: '' },
      { [`API_KEY=${marker}`]: '' },
      { [`API_KEY=${marker}`]: null },
      { [HEADERS]: marker.slice(0, -1) },
      { [HEADERS]: `Bearer ${marker}` },
      { [HEADERS]: `k=${marker}%0A` },
      { OTEL_EXPORTER_OTLP_HEADER: `k=${marker}` },
      { [ENDPOINT]: `https://user:${core}@b.example.com` },
      { [ENDPOINT]: `https://b.example.com/?key=${marker}` },
      { [ENDPOINT]: `k=${marker}` },
      ...['PROTOCOL', 'TIMEOUT', 'COMPRESSION', 'INSECURE', 'CLIENT_KEY'].map((name) => ({
        [`OTEL_EXPORTER_OTLP_${name}`]: marker,
      })),
      { OTEL_TRACES_SAMPLER_ARG: marker },
    ];
    const refused = [
      ...misplaced.map((set) => ['PATCH', secrets, { set }]),
      ['PATCH', secrets, { unset: [`API_KEY=${marker}`] }],
      ['PATCH', secrets, { [`API_KEY=${marker}`]: '' }],
      ['PATCH', secrets, { apply: marker }],
      ['PATCH', `${pathOf(`${org}:absent`)}/secrets`, { set: { API_KEY: marker } }],
      ['PUT', `${pathOf(db)}/backends/grafana`, { ...grafana, fields: { token: marker } }],
      ['PUT', `${pathOf(db)}/project`, { endpoint: `https://user:${core}@b.example.com` }],
    ];
    for (const request of taken) await outfall.call(...request, keyed());
    for (const request of refused) {
      const { status } = await outfall.request(...request, keyed());
      expect([400, 404, 422], JSON.stringify(request).slice(0, 200)).toContain(status);
    }
    for (const bearer of [token.token, marker]) {
      await outfall.request('PATCH', secrets, { set: { API_KEY: marker } }, { token: bearer });
    }
    const raw = async (path, init) => {
      const headers = { authorization: `Bearer ${outfall.token}` };
      outfall.answers.push(await (await fetch(outfall.url + path, { headers, ...init })).text());
    };
    await raw(secrets, { method: 'PATCH', body: `{"set":{"API_KEY":${marker}}}` });

    const pod = await outfall.pod(db);
    expect([pod.env.API_KEY, sink.requests[0].headers.k]).toEqual([marker, marker]);
    for (const endpoint of ENDPOINTS.filter(
      ({ method, pattern }) => method === 'GET' && !/stream$/.test(pattern),
    )) {
      await raw(pathAt(endpoint, `${db}/web`, { key: 'API_KEY' }));
    }

    const { OUTFALL_KAFKA_BROKERS: broker, OUTFALL_KAFKA_PREFIX: prefix } = outfall.env;
    const topics = await Promise.all(
      ['changes', 'effects'].map((name) => readTopic([broker], `${prefix}.${name}`)),
    );
    const places = [
      ['Postgres', await everyTable(), HEADERS],
      ['Kafka', topics.join(), HEADERS],
      ['logs', outfall.logs(), 'Outfall is ready'],
      ['metrics', await (await fetch(`${outfall.url}/metrics`)).text(), 'outfall_attempts_total'],
      ['answers', outfall.answers.join(), HEADERS],
    ];
    const hidden = [
      core.slice(0, 12),
      client.key.split('\n')[2],
      token.token,
      outfall.token,
      outfall.env.OUTFALL_MASTER_KEY,
      new URL(outfall.env.OUTFALL_DATABASE_URL).password,
    ].flatMap(spellingsOf);
    const foundIn = (text) => hidden.filter((spelling) => text.includes(spelling));

    // The search can find something: the pod has the key, the header, and Grafana's token in base64.
    expect(foundIn(pod.collector).length).toBeGreaterThanOrEqual(3);
    expect(foundIn(shownOnce)).toContain(token.token);
    for (const [place, text, expected] of places) {
      expect(text, place).toContain(expected);
      const [leak] = foundIn(text);
      expect(
        leak && text.slice(Math.max(0, text.indexOf(leak) - 200), text.indexOf(leak) + 50),
        place,
      ).toBeUndefined();
    }
  });

  test("are erased with their database, and the data key with its organization, sparing the neighbours'", async () => {
    const stored = async () => ({
      keys: (await rowsOf(sql`select key from secret_values where key like 'OF\\_%' order by key`)).map(
        ({ key }) => key,
      ),
      dataKeys: (await rowsOf(sql`select from wrapped_keys`)).length,
    });
    const [org, other] = [
      await outfall.organization('gone', 'gone/web', 'kept'),
      await outfall.organization(),
    ];
    await outfall.save(org, { OF_ORG: '1' });
    await outfall.save(other, { OF_OTHER: '1' });
    await outfall.save(`${org}:kept`, { OF_KEPT: '1' });
    for (const value of ['old', 'unset since', null]) await outfall.save(`${org}:gone`, { OF_GONE: value });
    const { dataKeys } = await stored();

    await outfall.call('DELETE', `${pathOf(org)}?dryRun=true`);
    await outfall.call('DELETE', pathOf(`${org}:gone/web`));
    expect(await stored()).toEqual({
      keys: ['OF_GONE', 'OF_GONE', 'OF_KEPT', 'OF_ORG', 'OF_OTHER'],
      dataKeys,
    });

    await outfall.call('DELETE', pathOf(`${org}:gone`));
    expect(await stored()).toEqual({ keys: ['OF_KEPT', 'OF_ORG', 'OF_OTHER'], dataKeys });

    await outfall.call('DELETE', pathOf(org));
    expect(await stored()).toEqual({ keys: ['OF_OTHER'], dataKeys: dataKeys - 1 });
    expect(await outfall.settled()).toMatchObject({ failures: [] });
    await expect(outfall.podFiles(`${org}:kept`)).rejects.toThrow('ENOENT');
  });

  test('cannot be read from another row: a moved ciphertext publishes nothing', async () => {
    const org = await outfall.organization('victim', 'thief');
    await outfall.save(`${org}:victim`, { MOVED: 'of the victim' });
    await outfall.save(`${org}:thief`, { MOVED: 'own' });
    await outfall.settled();
    const ciphertextOf = (order) =>
      sql`(select ciphertext from secret_values where key = 'MOVED' order by version ${sql.raw(order)} limit 1)`;
    await rowsOf(
      sql`update secret_values set ciphertext = ${ciphertextOf('asc')} where ciphertext = ${ciphertextOf('desc')}`,
    );

    await outfall.post(`${org}:thief`, '/restart');

    await expect
      .poll(async () => (await outfall.get('pxt://', '/status')).waiting, { timeout: 40_000 })
      .toMatchObject([{ consumer: 'config-worker', subject: `${org}:thief` }]);
    expect((await outfall.podFiles(`${org}:thief`)).env.MOVED).toBe('own');
  });
});
