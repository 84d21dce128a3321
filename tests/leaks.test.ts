import { randomBytes, randomUUID } from 'node:crypto';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Secret } from '@outfall/domain';
import { connectServer } from '@outfall/postgres';
import { createCertificates } from '@outfall/testkit/certificates';
import { readTopic } from '@outfall/testkit/kafka';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import { recordedLog } from '@outfall/testkit/recorded-log';
import { scratchFolder } from '@outfall/testkit/server-process';
import { sql } from 'kysely';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { COMMANDS, runHere } from './fixtures/cli-in-process.ts';
import { OPEN_PATHS, PXT_CALLS, pxtBody, sendPxt, sessionOf } from './fixtures/endpoints.ts';
import { leaksIn } from './fixtures/leak-search.ts';
import { eventually, pathOf, useOutfall } from './fixtures/outfall.ts';
import { startReceiver } from './fixtures/receiver.ts';
import { send, tour } from './fixtures/tour.ts';

const ENDPOINT = 'OTEL_EXPORTER_OTLP_ENDPOINT__TEMPO';
const HEADERS = 'OTEL_EXPORTER_OTLP_HEADERS__TEMPO';
/** A rollout on files is over before it can be paused. */
const FINISHED = 'no workload left to restart';

/** It is no name, key, number or host, so wherever it does not belong, it is refused. */
const core = randomBytes(12).toString('hex');
const marker = `mk+${core}/=`;
/** A leak on purpose: it is given as a reason, which the history keeps. */
const planted = randomBytes(12).toString('hex');

const base64 = (text) => Buffer.from(text).toString('base64');
const escaped = (text, prefix) => text.replace(/./gs, (letter) => prefix + letter.charCodeAt(0).toString(16));

test.each([
  ['as it is', (text) => text],
  ...['', 'a', 'ab'].map((before) => [`in base64, after "${before}"`, (text) => base64(before + text)]),
  ['in base64 for URLs', (text) => Buffer.from(text).toString('base64url')],
  ['in base64, in hex', (text) => Buffer.from(base64(text)).toString('hex')],
  ['in hex', (text) => Buffer.from(text).toString('hex').toUpperCase()],
  ['URL-encoded', encodeURIComponent],
  ['URL-encoded throughout', (text) => escaped(text, '%')],
  ['in JSON', JSON.stringify],
  ['in JSON, escaped throughout', (text) => escaped(text, '\\u00')],
])('the search finds a secret %s, and nothing else', (_, encode) => {
  const secret = 'a "secret"/?~~~+\\ of some length';

  expect(leaksIn(encode(`key=${secret};`), [secret])).not.toEqual([]);
  expect(leaksIn(encode(`key=${marker};`), [secret])).toEqual([]);
});

/** The body with the marker in each of its places in turn. */
function misfilled(body) {
  if (typeof body !== 'object') return [marker, [marker]];
  return Object.entries(body).flatMap(([field, value]) =>
    misfilled(value).map((wrong) => Object.assign(structuredClone(body), { [field]: wrong })),
  );
}

describe.skipIf(!['postgres', 'kafka'].every(available))('secrets', () => {
  const outfall = useOutfall({
    stack: 'kafka',
    env: { OUTFALL_LOG_LEVEL: 'debug', OUTFALL_PREVIOUS_MASTER_KEY: randomBytes(32).toString('base64') },
  });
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
    const tables = await rowsOf(
      sql`select schemaname || '.' || tablename as name from pg_tables where schemaname not in ('pg_catalog', 'information_schema')`,
    );
    const dump = ({ name }) => rowsOf(sql`select row::text from ${sql.table(name)} row`);
    return JSON.stringify(await Promise.all(tables.map(dump)));
  }

  /** The revisions' own two files are where the values belong. */
  async function otherFiles() {
    const entries = await readdir(outfall.dataDir, { recursive: true, withFileTypes: true });
    const files = entries.filter(
      (entry) => entry.isFile() && !['collector.json', 'env.json'].includes(entry.name),
    );
    const read = ({ parentPath, name }) => readFile(join(parentPath, name), 'utf8').catch(() => '');
    return (await Promise.all(files.map(read))).join();
  }

  /** What the server may show once, to whoever made it. */
  const issued = [];
  function keep(text) {
    const shownOnce = /ofl_[\w-]{43}|whsec_[\w+/=]+|(?<=#link=)[\w-]+/g;
    issued.push(...(text.match(shownOnce) ?? []));
    return text.replace(shownOnce, '');
  }

  /** Searches everything that the server has kept, sent or said, and `others`, in which the planted leak must show. */
  async function expectNoLeak(others = {}, secrets = []) {
    await outfall.save(await outfall.organization('planted'), { A: marker }, { reason: planted });
    await outfall.settled();
    const {
      OUTFALL_KAFKA_BROKERS: broker,
      OUTFALL_KAFKA_PREFIX: prefix,
      OUTFALL_MASTER_KEY: masterKey,
    } = outfall.env;
    const topics = ['changes', 'effects'].map((name) => readTopic([broker], `${prefix}.${name}`));
    const read = async (path) => (await send(outfall, { path })).text;
    const places = [
      ['Postgres', await everyTable(), planted],
      ['Kafka', (await Promise.all(topics)).join(), planted],
      ['the export', await read('/v1/audit/export'), planted],
      ['the CSV export', await read('/v1/audit/export?format=csv'), planted],
      ['the stream', await read('/v1/events/stream?after=0&follow=false'), planted],
      ['logs', outfall.logs(), 'Outfall is ready'],
      [
        'metrics and other open paths',
        (await Promise.all(OPEN_PATHS.map(read))).join(),
        'outfall_attempts_total',
      ],
      ['files', await otherFiles(), '"revision"'],
      ['answers', outfall.answers.splice(0).map(keep).join(), '"recorded":true'],
      ...Object.entries(others).map(([place, textOf]) => [place, textOf(), planted]),
    ];
    const hidden = [
      core.slice(0, 12),
      outfall.token,
      masterKey,
      outfall.env.OUTFALL_PREVIOUS_MASTER_KEY,
      Buffer.from(masterKey, 'base64').toString('hex'),
      new URL(outfall.env.OUTFALL_DATABASE_URL).password,
      ...issued,
      ...secrets,
    ];
    for (const [place, text, expected] of places) {
      expect(leaksIn(text, [expected]), `${place} must hold ${expected}`).not.toEqual([]);
      expect(leaksIn(text, hidden), place).toEqual([]);
    }
  }

  async function listeners() {
    const [sink, receiver] = [await startOtlpSink(), await startReceiver()];
    onTestFinished(sink.close);
    return { sink, receiver };
  }

  test('show nowhere after every route has taken them, and has been sent them in the wrong places', async () => {
    const { sink, receiver } = await listeners();
    const record = async (request) => {
      const answer = await send(outfall, request);
      outfall.answers.push(answer.text, JSON.stringify([...answer.headers]));
      return answer;
    };

    for await (const request of tour(outfall, {
      secret: marker,
      sinkUrl: sink.url,
      receiverUrl: receiver.url,
    })) {
      const { method, path, body = {} } = request;
      const { status, text } = await record({ ...request, headers: { 'idempotency-key': randomUUID() } });
      if (!text.includes(FINISHED)) expect(status, `${method} ${path}: ${text}`).toBeLessThan(300);

      // A token's name is there to be shown.
      const { name, ...unnamed } = body;
      const wrongs =
        path === '/v1/tokens' ? misfilled(unnamed).map((wrong) => ({ name, ...wrong })) : misfilled(body);
      const bodies = method === 'GET' ? [] : [`{"a":${marker}}`, { ...body, [marker]: marker }, ...wrongs];
      const faults = [
        { headers: { authorization: `Bearer ${marker}` } },
        { path: `${path.split('?')[0]}?unknown=${marker}` },
        ...(path.includes('/orgs/') ? [encodeURIComponent(marker), `%${core}%`] : []).map((name) => ({
          path: path.replace(/org\d+/, name),
        })),
        ...bodies.map((wrong) => ({ body: wrong })),
      ];
      for (const fault of faults) expect((await record({ ...request, ...fault })).status).toBeLessThan(500);
    }

    const org = await outfall.organization('orders', 'orders/web');
    for (const call of PXT_CALLS) {
      const body = pxtBody(call, `${org}:orders/web`, marker);
      const headers = { 'x-api-key': outfall.token };
      await sendPxt(outfall, body, { 'x-api-key': marker });
      for (const org of [marker, [marker]]) await sendPxt(outfall, { ...body, org }, headers);
      expect((await sendPxt(outfall, body, headers)).status, call.type).toBe(200);
    }
    const session = await sessionOf(outfall, outfall.token);
    for (const body of [{ token: marker }, { link: marker }, { token: [marker] }])
      await record({ method: 'POST', path: '/console/session', body, headers: session });

    // The tour has removed its own.
    await outfall.post('pxt://', '/webhooks', { url: receiver.url });
    await outfall.save(org, { A: marker }, { reason: planted });
    const webhooks = () => JSON.stringify(receiver.requests.map(({ headers, body }) => [headers, body]));
    await eventually(() => expect(webhooks()).toContain(planted));
    for (const { id } of (await outfall.get('pxt://', '/webhooks')).items)
      await outfall.call('DELETE', `/v1/webhooks/${id}`);
    expect(sink.requests[0].headers.k).toBe(marker);
    expect(leaksIn(receiver.requests[0].url, [marker])).not.toEqual([]);
    await expectNoLeak({ webhooks }, [session.cookie.split('=')[1]]);
    expect(new Set(issued.map((text) => /^(ofl_|whsec_|)/.exec(text)[0])).size).toBe(3);
  }, 120_000);

  test('show nowhere after every command, also when one is typed in place of any argument or option', async () => {
    const { sink, receiver } = await listeners();
    const org = await outfall.organization('orders', 'orders/web');
    const [db, web] = [`${org}:orders`, `${org}:orders/web`];
    const folder = await scratchFolder('cli');
    await writeFile(join(folder, '.env'), `IMPORTED=${marker}\n`);
    await writeFile(
      join(folder, 'pixeltable.toml'),
      `[[pixeltable.database]]\nname = "${db}"\nnote = "${marker}"\n`,
    );
    const { position } = await outfall.save(db, { OLD: marker }, { reason: planted });
    await outfall.settled();
    const { position: last } = await outfall.save(db, { OLD: `${marker}2` });
    const webhook = await outfall.post(db, '/webhooks', { url: `${receiver.url}/${core}` });
    const token = await outfall.post('pxt://', '/tokens', { name: 'cli', role: 'viewer', scope: db });
    await outfall.settled();

    const each = (group, verbs, ...args) =>
      verbs.split(' ').map((verb) => [`${group} ${verb}`.trim(), ...args]);
    const here = [
      ['org create', `${org}-new`],
      ['org set-plan', org, 'pro'],
      ['db create', `${org}:new`],
      ['service create', `${db}/new`],
      ['revert', db, `${last}`],
      ['restore', db, '--to', `${last}`],
      ['secret set', db, `API_KEY=${marker}`, '--wait'],
      ['secret import', db, join(folder, '.env')],
      ...each('secret', 'where erase', db, 'OLD').map((args) =>
        args[0] === 'secret erase' ? [...args, '--yes'] : args,
      ),
      ['backend add', db, 'tempo', '--provider', 'otlp', '--endpoint', sink.url, '--headers', `k=${marker}`],
      ...each('backend', 'test status', db, 'tempo'),
      ...each('db', 'status config logs spans stop start restart', db),
      ...each('service', 'status config logs spans stop start restart', web),
      ...each('', 'history why status wait', db),
      ...['service', 'secret', 'backend', 'rollout', 'webhook', 'token'].map((group) => [
        `${group} list`,
        db,
      ]),
      ...each('audit', 'verify checkpoint export destinations', db),
      ...each('rollout', 'status pause resume', `${position}`),
      ['rollout start', db],
      ['db list', org],
      ['show', `${position}`],
      ['diff', db, `${position}`],
      ['webhook add', db, `${receiver.url}/${core}`],
      ['webhook replay', db, webhook.id, '--after', '0'],
      ['webhook remove', db, webhook.id, '--yes'],
      ['token create', db, '--name', 'made', '--role', 'viewer'],
      ['token revoke', token.id],
      ...['org list', 'backend providers', 'replay rebuild', 'replay republish', 'key rotate', 'console'].map(
        (name) => [name],
      ),
      ['secret delete', db, 'API_KEY', '--yes'],
      ['backend remove', db, 'tempo', '--yes'],
      ['service delete', `${db}/new`, '--yes'],
      ['db delete', `${org}:new`, '--yes'],
      ['org delete', `${org}-new`, '--yes'],
    ];
    const apart = [
      [['db update', db]],
      [['service update', web]],
      [['secret set', db, 'PIPED'], marker],
      [['login', outfall.url], outfall.token],
      [['logout']],
      [['migrate']],
      [['recover', '--dry-run']],
    ];
    // `serve` wrote the log that is searched, and `collector install` is given no secret.
    const driven = [...here, ...apart.map(([args]) => args), ['serve'], ['collector install']].map(
      ([name]) => name,
    );
    expect([...new Set(driven)].sort()).toEqual([...COMMANDS.keys()].sort());

    let printed = '';
    for (const [name, ...args] of here) {
      const run = async (words) => {
        const result = await runHere(outfall, [...name.split(' '), ...words]);
        printed += keep(result.output);
        return result;
      };
      const { status, output } = await run(args);
      if (!output.includes(FINISHED)) expect(status, `${name}: ${output}`).toBe(0);
      // These four are text that is there to be shown.
      const options = COMMANDS.get(name).options.filter(
        ({ required, long }) => required && !/^--(reason|name|owner|actor)$/.test(long),
      );
      for (const words of [
        [...args, '--json'],
        [...args, marker],
        [...args, `--${marker}`],
        ...args.flatMap((_, index) => (args[index - 1] === '--name' ? [] : [args.with(index, marker)])),
        ...options.map(({ long }) => [...args, long, marker]),
      ])
        await run(words);
    }
    for (const [[name, ...args], input] of apart) {
      const env = { ...outfall.env, HOME: folder };
      const { status, stdout, stderr } = await outfall.cli([...name.split(' '), ...args], {
        env,
        input,
        cwd: folder,
      });
      expect(status, `${name}: ${stderr}`).toBe(0);
      printed += stdout + stderr;
    }

    await expectNoLeak({ 'what the CLI printed': () => printed });
  }, 120_000);

  test('show nowhere after a save that puts one under the wrong key, or in the wrong form', async () => {
    const { client } = await createCertificates();
    const sink = await startOtlpSink({ judge: () => 401 });
    onTestFinished(sink.close);
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    const keyed = () => ({ headers: { 'idempotency-key': randomUUID() } });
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
      ['PUT', `${pathOf(db)}/backends/grafana`, { ...grafana, fields: { [marker]: '1' } }],
      ['PUT', `${pathOf(db)}/project`, { endpoint: `https://user:${core}@b.example.com` }],
    ];
    for (const request of taken) await outfall.call(...request, keyed());
    for (const request of refused) {
      const { status } = await outfall.request(...request, keyed());
      expect([400, 404, 422], JSON.stringify(request).slice(0, 200)).toContain(status);
    }
    await outfall.request(
      'PATCH',
      secrets,
      { set: { API_KEY: marker } },
      { token: await outfall.mint('viewer', db) },
    );
    for (const path of ['/config', '/backends', '/deliveries', '/diff?from=0']) await outfall.get(db, path);

    const pod = await outfall.pod(db);
    const keyLine = client.key.split('\n')[2];
    expect([pod.env.API_KEY, sink.requests[0].headers.k]).toEqual([marker, marker]);
    // The pod has the key, the header, and Grafana's token in base64.
    expect(leaksIn(pod.collector, [core, keyLine]).length).toBeGreaterThanOrEqual(3);
    await expectNoLeak({}, [keyLine]);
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
