import { mkdir, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { findProvider } from '@outfall/domain';
import { logRecord, newSpanId, newTraceId, span } from '@outfall/testkit/otlp-requests';
import { startOtlpSink } from '@outfall/testkit/otlp-sink';
import { available } from '@outfall/testkit/parts';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  choose,
  fill,
  finish,
  goTo,
  pick,
  press,
  see,
  seriousViolations,
  useBrowser,
  useBuiltConsole,
} from './fixtures/console.ts';
import { eventually, pathOf, useOutfall } from './fixtures/outfall.ts';
import { storeTelemetry } from './fixtures/stored-telemetry.ts';

const GRAFANA_ENDPOINT = 'https://otlp-gateway-prod-us-east-0.grafana.net/otlp';
const MARKUP = '<img src=x onerror=alert(1)>"\'</p>';
const RATIO = 'OTEL_TRACES_SAMPLER_ARG__GRAFANA';

// The `files` runtime runs no collector, so nothing is sent to the hosts that these tests save.
const outfall = useOutfall({ env: { OUTFALL_EGRESS_ALLOW: '127.0.0.1' } });
useBuiltConsole();

const at = (uri, page) => `${uri.slice('pxt://'.length)}/${page}`;
const backendOf = async (uri, name) =>
  (await outfall.get(uri, '/backends')).items.find((backend) => backend.name === name);
const keysOf = async (uri) => (await outfall.get(uri, '/secrets')).items.map(({ key }) => key);

async function withGrafana(...workloads) {
  const org = await outfall.organization(...workloads);
  const form = {
    provider: 'grafana',
    endpoint: GRAFANA_ENDPOINT,
    samplingRatio: '0.25',
    fields: { instanceId: '1', token: 'glc_org' },
  };
  await outfall.call('PUT', `${pathOf(org)}/backends/GRAFANA`, form);
  await outfall.settled(org);
  return org;
}

describe('a session', () => {
  const csrf = 'c'.repeat(32);
  const send = (method, path, headers, body, url = outfall.url) =>
    fetch(url + path, { method, headers, body: JSON.stringify(body) });
  const signIn = (proof, headers) =>
    send('POST', '/console/session', { 'outfall-csrf': csrf, ...headers }, proof);
  const sessionOf = async (proof) => ({
    'outfall-csrf': csrf,
    cookie: (await signIn(proof)).headers.get('set-cookie').split(';')[0],
  });
  const statusOf = async (headers, url) => (await send('GET', '/v1/me', headers, undefined, url)).status;

  test('is an HttpOnly, SameSite cookie, which is Secure behind TLS', async () => {
    const cookieOf = async (headers) =>
      (await signIn({ token: ` ${outfall.token}\n` }, headers)).headers.get('set-cookie');

    expect(await cookieOf()).toMatch(
      /^outfall_\w+=[\w-]{43}; Max-Age=43200; Path=\/; HttpOnly; SameSite=Strict$/,
    );
    expect(await cookieOf({ origin: 'https://outfall.example.com' })).toContain('; Secure');
    expect((await signIn({ token: 'wrong' })).status).toBe(401);
  });

  test("needs both its cookie and the page's own value, from the page's own origin", async () => {
    const session = await sessionOf({ token: outfall.token });

    expect(await statusOf(session)).toBe(200);
    expect(await statusOf({ cookie: session.cookie })).toBe(401);
    expect(await statusOf({ 'outfall-csrf': csrf })).toBe(401);
    expect(await statusOf({ ...session, 'outfall-csrf': 'd'.repeat(32) })).toBe(401);
    expect(await statusOf({ ...session, 'sec-fetch-site': 'same-site' })).toBe(403);
    expect((await send('POST', '/console/session', {}, { token: outfall.token })).status).toBe(403);
  });

  test('ends on sign-out, and its event stream with it', async () => {
    const session = await sessionOf({ token: outfall.token });
    const stream = await send('GET', '/v1/events/stream', session);
    expect(stream.status).toBe(200);
    const text = stream.body.pipeThrough(new TextDecoderStream()).values();
    expect((await text.next()).value).toMatch(/^retry/);

    await send('DELETE', '/console/session', session);

    expect(await statusOf(session)).toBe(401);
    await expect(Array.fromAsync(text)).rejects.toThrow('terminated');
  });

  test.skipIf(!available('postgres'))('holds on every replica, until its token is revoked', async () => {
    const replica = await outfall.spawn(['api']);
    onTestFinished(() => replica.stop('SIGKILL'));
    const { id, token } = await outfall.call('POST', '/v1/tokens', {
      name: 't',
      role: 'viewer',
      scope: 'pxt://',
    });
    const session = await sessionOf({ token });
    expect(await statusOf(session, replica.url)).toBe(200);

    await outfall.call('DELETE', `/v1/tokens/${id}`);

    expect(await statusOf(session)).toBe(401);
    await eventually(async () => expect(await statusOf(session, replica.url)).toBe(401));
  });

  test.skipIf(!available('postgres'))('ends when its time is up, and so does a link', async () => {
    const postgres = new pg.Client(outfall.env.OUTFALL_DATABASE_URL);
    await postgres.connect();
    onTestFinished(() => postgres.end());
    const pass = (time) =>
      postgres.query('update sessions set expires_at = expires_at - $1::interval', [time]);
    const session = await sessionOf({ token: outfall.token });
    const { path } = await outfall.call('POST', '/v1/console-links');

    await pass('2 minutes');
    expect((await signIn({ link: path.split('=')[1] })).status).toBe(401);
    expect(await statusOf(session)).toBe(200);
    await pass('12 hours');
    expect(await statusOf(session)).toBe(401);
  });

  test('comes from a link once, and cannot make a link itself', async () => {
    const link = new URL((await outfall.cli(['console'])).stdout).hash.slice('#link='.length);

    const answers = await Promise.all([1, 2, 3].map(() => signIn({ link })));

    expect(answers.map(({ status }) => status).sort()).toEqual([200, 401, 401]);
    expect((await send('POST', '/v1/console-links', await sessionOf({ token: outfall.token }))).status).toBe(
      401,
    );
    expect(outfall.logs()).not.toContain(link);
    expect(outfall.logs()).not.toContain(outfall.token);
  });
});

test('pages come with a policy that allows no other host and nothing inline', async () => {
  const response = await fetch(`${outfall.url}/`);
  const policy = response.headers.get('content-security-policy');

  expect(response.url).toBe(`${outfall.url}/console/`);
  expect(policy).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|http|data:|\*/);
});

describe.skipIf(!available('chromium'))('in Chromium', { timeout: 180_000 }, () => {
  const visit = useBrowser(outfall);

  test("another tenant's link does not replace a session unasked", async () => {
    const [own, other] = [await outfall.organization('mine'), await outfall.organization('theirs')];
    const page = await visit('', { token: await outfall.mint('admin', own) });
    await page.getByRole('link', { name: 'mine' }).waitFor();
    const token = await outfall.mint('admin', other);
    const { path } = await outfall.call('POST', '/v1/console-links', undefined, { token });
    const follow = async (answer) => {
      page.removeAllListeners('dialog');
      const asked = page.waitForEvent('dialog').then((dialog) => dialog[answer]());
      await page.goto('about:blank');
      await Promise.all([asked, page.goto(outfall.url + path)]);
    };

    await follow('dismiss');
    await page.getByRole('link', { name: 'mine' }).waitFor();
    await follow('accept');
    await page.getByRole('link', { name: 'theirs' }).waitFor();
  });

  test('signing in keeps the token out of the page, and signing out ends the session', async () => {
    const org = await outfall.organization();
    const token = await outfall.mint('admin', org);
    const page = await visit('#link=used', { token: null });
    await see(page, 'This link was used already');
    expect(await seriousViolations(page)).toEqual([]);

    await fill(page, { Token: token });
    await page.keyboard.press('Enter');
    await see(page, 'No databases');

    expect(page.url()).toBe(`${outfall.url}/console/${at(org, 'overview')}`);
    expect(JSON.stringify(await page.context().storageState()) + (await page.content())).not.toContain(token);
    expect(await page.evaluate(() => [document.cookie, sessionStorage.length])).toEqual(['', 0]);
    await press(page, 'Account: token:admin');
    await page.getByRole('menuitem', { name: 'Sign out' }).click();
    await see(page, 'Sign in to Outfall');
    expect(await page.context().cookies()).toEqual([]);
  });

  test('each of the seven providers is added through the dialog, and restarts the database once', async () => {
    const org = await outfall.organization('orders', 'other');
    const db = `${org}:orders`;
    const page = await visit(at(db, 'backends'), { token: await outfall.mint('admin', org) });
    const dialog = page.getByRole('dialog');
    const datasets = { 'Dataset for traces': 't', 'Dataset for metrics': 'm', 'Dataset for logs': 'l' };
    const cases = [
      {
        provider: 'Grafana Cloud',
        fields: {
          Endpoint: GRAFANA_ENDPOINT,
          'Instance ID': '123456',
          'API token': 'glc_example',
          'Sampling ratio': '0.25',
        },
        stored: { endpoint: GRAFANA_ENDPOINT, samplingRatio: 0.25 },
        headers: { Authorization: 'Basic MTIzNDU2OmdsY19leGFtcGxl' },
      },
      {
        provider: 'Datadog',
        region: 'EU',
        protocol: 'http/json',
        fields: { 'API key': 'dd-1' },
        stored: { endpoint: 'https://otlp.datadoghq.eu' },
        headers: { 'dd-api-key': 'dd-1' },
      },
      {
        provider: 'Pydantic Logfire',
        fields: { 'Write token': 'pylf_v1_eu_1' },
        stored: { endpoint: 'https://logfire-eu.pydantic.dev' },
        headers: { Authorization: 'pylf_v1_eu_1' },
      },
      {
        provider: 'Honeycomb',
        protocol: 'grpc',
        fields: { 'Ingest API key': 'hc-1' },
        stored: { endpoint: 'https://api.honeycomb.io' },
        headers: { 'x-honeycomb-team': 'hc-1' },
      },
      {
        provider: 'New Relic',
        region: 'FedRAMP',
        fields: { 'License key': 'nr-1' },
        stored: { endpoint: 'https://gov-otlp.nr-data.net' },
        headers: { 'api-key': 'nr-1' },
      },
      {
        provider: 'Axiom',
        fields: { 'API token': 'xaat-1', ...datasets },
        stored: { endpoint: 'https://us-east-1.aws.edge.axiom.co' },
        headers: { Authorization: 'Bearer xaat-1', 'x-axiom-metrics-dataset': 'm' },
      },
      {
        provider: 'Any OTLP endpoint',
        fields: { Endpoint: 'https://tempo.example.com', 'Headers, as name=value pairs': 'x-key=own-1' },
        stored: { endpoint: 'https://tempo.example.com' },
        headers: { 'x-key': 'own-1' },
      },
    ];

    const commands = [];
    for (const [index, { provider, region, protocol, fields, stored, headers }] of cases.entries()) {
      const { backendName, steps } = findProvider(provider);
      await press(page, 'Add backend');
      await choose(dialog, provider);
      if (region) await pick(page, 'Region', region);
      if (protocol) await choose(dialog, protocol);
      await fill(dialog, fields);
      expect(await dialog.innerText()).toContain(steps[0]);
      commands.push(await dialog.getByRole('figure').innerText());
      await press(dialog, 'Review');
      await see(dialog, 'Restarts 1 workload');
      expect(await dialog.innerText()).toContain(`${backendName} will receive the pods' logs`);
      await finish(page, 'Save and restart');

      expect(await backendOf(db, backendName)).toMatchObject({
        active: true,
        protocol: protocol ?? 'http/protobuf',
        ...stored,
      });
      expect(await outfall.restarts(db, `${org}:other`)).toEqual([index + 1, 0]);
      const { exporters } = JSON.parse((await outfall.pod(db)).collector);
      expect(Object.values(exporters).map((exporter) => exporter.headers)).toContainEqual(
        expect.objectContaining(headers),
      );
    }

    expect(commands[0].trim().split(' \\\n  ')).toEqual([
      `outfall secret set ${db}`,
      "OTEL_EXPORTER_OTLP_HEADERS__GRAFANA='Authorization=Basic%20<base64-of-instance-id:api-token>'",
      'OTEL_EXPORTER_OTLP_PROTOCOL__GRAFANA=http/protobuf',
      `${RATIO}=0.25`,
      `OTEL_EXPORTER_OTLP_ENDPOINT__GRAFANA=${GRAFANA_ENDPOINT}`,
    ]);
    expect(commands.join() + (await page.content())).not.toMatch(
      /glc_example|dd-1|pylf_v1|hc-1|nr-1|xaat-1|own-1/,
    );
    // A save of the same values changes nothing, which shows them to be the stored ones, byte for byte.
    const known = {
      OTEL_EXPORTER_OTLP_HEADERS__GRAFANA: 'Authorization=Basic%20MTIzNDU2OmdsY19leGFtcGxl',
      OTEL_EXPORTER_OTLP_PROTOCOL__GRAFANA: 'http/protobuf',
      [RATIO]: '0.25',
      OTEL_EXPORTER_OTLP_ENDPOINT__GRAFANA: GRAFANA_ENDPOINT,
    };
    expect((await outfall.save(db, known)).changed).toEqual([]);
    expect((await keysOf(db)).filter((key) => key.endsWith('__GRAFANA'))).toEqual(Object.keys(known).sort());
  });

  test('the dialog tests the connection, and saves for the whole organization without a restart', async () => {
    const sink = await startOtlpSink({ judge: ({ headers }) => (headers['x-key'] === 'right' ? 200 : 401) });
    onTestFinished(() => sink.close());
    const org = await outfall.organization('orders');
    const db = `${org}:orders`;
    const page = await visit(at(db, 'backends'));

    await press(page, 'Add backend');
    await choose(page, 'Any OTLP endpoint');
    await choose(page, 'The whole organization');
    await fill(page, { Endpoint: sink.url, 'Headers, as name=value pairs': 'x-key=wrong' });
    await press(page, 'Test connection');
    await see(page, 'wrong credential');
    expect(await seriousViolations(page)).toEqual([]);
    await fill(page, { 'Headers, as name=value pairs': 'x-key=right' });
    await press(page, 'Test connection');
    await see(page, 'accepted');
    await press(page, 'Review');
    await finish(page, 'Save without a restart');

    expect(sink.requests.map(({ verdict }) => verdict)).toEqual([401, 401, 401, 200, 200, 200]);
    expect(await backendOf(db, 'OTLP')).toMatchObject({ sources: { endpoint: 'org' } });
    expect(await outfall.restarts(db)).toEqual([0]);
    await see(page, 'Saved settings wait for a restart of orders');
    await press(page, 'Restart pending');
    await finish(page, 'Restart');
    expect(await outfall.restarts(db)).toEqual([1]);
  });

  test("a database overrides the organization's backend, inherits it again, and switches it off", async () => {
    const org = await withGrafana('orders');
    const db = `${org}:orders`;
    const page = await visit(at(db, 'backends'));
    const card = page.getByRole('article', { name: 'GRAFANA' });

    await press(page, 'Add backend');
    await see(page, "This overrides the organization's GRAFANA");
    await page.keyboard.press('Escape');
    await press(card, 'Edit');
    await fill(page, { Endpoint: 'https://elsewhere.example.com' });
    await press(page, 'Review');
    await see(page, 'The endpoint moves to another host');
    await fill(page, { Endpoint: GRAFANA_ENDPOINT, 'Sampling ratio': '50%' });
    await press(page, 'Review');
    await see(page, "Overrides the organization's");
    expect(await seriousViolations(page)).toEqual([]);
    await finish(page, 'Save and restart');

    await see(card, '50%This database');
    await see(card, `${GRAFANA_ENDPOINT}Organization`);
    expect(await backendOf(db, 'GRAFANA')).toMatchObject({
      samplingRatio: 0.5,
      sources: { endpoint: 'org', samplingRatio: 'db' },
    });

    await outfall.save(db, {
      OTEL_EXPORTER_OTLP_ENDPOINT__GRAFANA: 'https://own.example.com',
      OTEL_EXPORTER_OTLP_HEADERS__GRAFANA: 'x-key=own',
    });
    await see(card, 'https://own.example.com');
    await press(card, 'Edit');
    // Emptied, it would be the organization's host with the database's credential.
    await fill(page, { Endpoint: '' });
    await press(page, 'Review');
    await see(page, 'The endpoint moves to another host');
    await finish(page, 'Close');

    // It asks too while it cannot learn whether the organization has a host.
    await page.route(/\/secrets(\?|$)/, (route) =>
      route.request().method() === 'GET' ? route.abort() : route.continue(),
    );
    await page.reload();
    await press(card, 'Edit');
    await fill(page, { Endpoint: '' });
    await press(page, 'Review');
    await see(page, 'The endpoint moves to another host');
    await finish(page, 'Close');
    await page.unrouteAll();
    await page.reload();

    await press(card, 'Inherit');
    await finish(page, 'Save and restart');
    await see(card, '25%Organization');
    await press(card, 'Remove');
    await finish(page, 'Remove and restart');
    expect((await backendOf(db, 'GRAFANA'))?.active).toBeFalsy();
    expect(await backendOf(org, 'GRAFANA')).toMatchObject({ active: true, samplingRatio: 0.25 });
  });

  test('a stale form saves nothing until it is reviewed on top of the other change', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const page = await visit(at(db, 'backends'));
    const ratio = async () => (await backendOf(db, 'CLOUDWATCH')).samplingRatio;
    const saveFirst = (value) => outfall.save(db, { OTEL_TRACES_SAMPLER_ARG__CLOUDWATCH: value });

    await Promise.all([page.waitForResponse(/dryRun/), press(page, 'Set its sampling ratio')]);
    await fill(page, { 'Sampling ratio': '0.7' });
    await saveFirst('0.2');
    await press(page, 'Review');
    await see(page.getByRole('alert'), 'CLOUDWATCH=0.2');
    await press(page, 'Review on top of their change');
    await see(page, 'Keys changed');
    await saveFirst('0.3');
    await press(page, 'Save and restart');
    await see(page, 'Someone else saved first');
    expect(await ratio()).toBe(0.3);

    await press(page, 'Review on top of their change');
    await finish(page, 'Save and restart');
    expect(await ratio()).toBe(0.7);
  });

  test('an edit while the plan is on its way is saved only after a plan of its own', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const page = await visit(at(db, 'secrets'));
    await Promise.all([page.waitForResponse(/dryRun/), press(page, 'Add secrets')]);
    await fill(page, { Key: 'FIRST', Value: '1' });
    await page.route(/dryRun/, (route) => fill(page, { Key: 'SECOND' }).then(() => route.continue()));

    await Promise.all([
      page.waitForEvent('requestfinished', (sent) => /FIRST/.test(sent.postData())),
      press(page, 'Review'),
    ]);
    await press(page, 'Review');
    await see(page.getByRole('dialog').getByRole('listitem'), 'SECOND');
    await finish(page, 'Save and restart');

    expect(await keysOf(db)).toEqual(['SECOND']);
  });

  test('the history shows a save live, with its diff and effects, filters it and reverts it', async () => {
    const org = await withGrafana('orders');
    const db = `${org}:orders`;
    const page = await visit(at(db, 'history'));
    await see(page, 'changed the backend GRAFANA');

    await outfall.save(org, { [RATIO]: '0.9' }, { reason: 'Launch day' });
    await page.getByText('Launch day').click();
    await see(page.getByRole('deletion'), `${RATIO} = 0.25`);
    await see(page.getByRole('insertion'), `${RATIO} = 0.9`);
    await see(page.getByRole('list', { name: 'effects' }), `${db} restarted`);
    expect(await seriousViolations(page)).toEqual([]);
    await press(page, 'Revert this change');
    await Promise.all(Array.from({ length: 50 }, () => outfall.mint('viewer', db)));
    await page.getByText('Older').waitFor({ state: 'attached' });
    await finish(page, 'Revert and restart');

    expect((await backendOf(db, 'GRAFANA')).samplingRatio).toBe(0.25);
    expect(await outfall.restarts(db)).toEqual([3]);
    await pick(page, 'Show', 'Saves');
    await eventually(async () => expect(await page.locator('summary').count()).toBe(3));
    await fill(page, { Actor: 'oper%61tor' });
    await press(page, 'Filter');
    await see(page, 'No events match');
    expect(await page.getByLabel('Actor', { exact: true }).inputValue()).toBe('oper%61tor');
  });

  test('workloads are restarted, stopped and started, by keyboard too, and once if the answer is lost', async () => {
    const db = `${await outfall.organization('orders', 'orders/web')}:orders`;
    const page = await visit(at(db, 'overview'));
    const loseAnswer = (route) => route.fetch().then(() => route.abort('connectionreset'));
    await page.route(/\/restart$/, loseAnswer, { times: 1 });

    await page.getByRole('button', { name: `Restart ${db}/web` }).press('Enter');
    await page.getByLabel('Reason').press('Enter');
    await see(page, `${db}/web is restarting`);
    await see(page.getByRole('region', { name: 'Rollouts' }), `restart requested in ${db}/web`);
    expect(await outfall.restarts(db, `${db}/web`)).toEqual([0, 1]);

    await press(page, `Stop ${db}`);
    await finish(page, 'Stop');
    await see(page, 'Stopped');
    await press(page, `Start ${db}`);
    await eventually(async () => expect((await outfall.workload(db)).state).toBe('running'));
  });

  test('the page stops saying that it tries again once its scope has been deleted', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const page = await visit(at(db, 'secrets'));
    await see(page, 'No secrets');
    await page.route(/\/events\/stream/, (route) => route.abort());
    await page.reload();
    await see(page, 'Trying again');

    await outfall.call('DELETE', pathOf(db));
    await page.unrouteAll();

    await see(page, 'does not exist');
    expect(await page.getByText('Trying again').count()).toBe(0);
  });

  test('a rollout shows its progress live, and is paused and resumed', async () => {
    const org = await outfall.organization('a', 'b', 'c');
    const page = await visit(at(org, 'overview'));
    const rollouts = page.getByRole('region', { name: 'Rollouts' });
    // A folder in the place of a pod's link holds its restart up.
    const links = ['a', 'b', 'c'].map((name) => join(outfall.folderOf(`${org}:${name}`), 'current'));
    await Promise.all(links.map((link) => rm(link).then(() => mkdir(link))));

    await outfall.save(org, { REGION: 'eu' });
    await see(rollouts, '1 restarting, 2 queued');
    await press(rollouts, 'Pause');
    await see(rollouts, 'Paused');
    await Promise.all(links.map((link) => rmdir(link)));
    await see(rollouts, '1 done, 2 queued');
    expect(await seriousViolations(page)).toEqual([]);
    await press(rollouts, 'Resume');

    await see(rollouts.getByRole('listitem').filter({ hasText: 'secrets changed' }), '3 done');
  });

  test("a viewer sees every page and is offered no change, and axe passes each in the dark at a phone's width", async () => {
    const db = `${await withGrafana('orders')}:orders`;
    const { id, token } = await outfall.call('POST', '/v1/tokens', { name: 'v', role: 'viewer', scope: db });
    const page = await visit('', { token, colorScheme: 'dark', viewport: { width: 375, height: 800 } });
    const pages = {
      Overview: 'Running',
      'Telemetry backends': GRAFANA_ENDPOINT,
      Secrets: RATIO,
      Tokens: 'Never expires',
      Webhooks: 'No webhooks',
      Logs: 'No log lines',
      Traces: 'No traces',
      History: 'changed the backend',
    };

    for (const [name, text] of Object.entries(pages)) {
      await goTo(page, name);
      await see(page.getByRole('main'), text);
      if (name === 'History') await page.getByText(text).click();

      expect(await seriousViolations(page), name).toEqual([]);
      const buttons = await page.getByRole('main').locator('button:not(.select)').allInnerTexts();
      expect(
        buttons.filter((label) => !['Refresh', 'Filter'].includes(label)),
        name,
      ).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(375);
    }
    await outfall.call('DELETE', `/v1/tokens/${id}`);
    await see(page, 'Sign in to Outfall');
  });

  test('markup stays text in every field, and wherever it comes back', async () => {
    const db = `${await withGrafana('orders')}:orders`;
    const traceId = newTraceId();
    await storeTelemetry(outfall, db, {
      spans: [
        { ...span({ traceId }), name: MARKUP, attributes: [{ key: MARKUP, value: { stringValue: MARKUP } }] },
      ],
      logRecords: [{ ...logRecord(MARKUP), severityText: MARKUP, traceId }],
    });
    const page = await visit(at(db, 'overview'));
    const dialog = page.getByRole('dialog');
    const isInert = async () => expect(await page.locator('img[src=x]').count()).toBe(0);
    async function fillAll(within, except = {}) {
      const fields = within.locator('input[type=text], input[type=password], textarea');
      await fields.first().waitFor();
      for (const field of await fields.all()) await field.fill(MARKUP);
      await fill(within, except);
    }
    async function isRefused(opener, submit) {
      await press(page, opener);
      await fillAll(dialog);
      await press(dialog, submit);
      await dialog.getByRole('alert').waitFor();
      await isInert();
      await finish(page, 'Close');
    }

    await isRefused('New service', 'Create');
    await press(page, `Restart ${db}`);
    await fillAll(dialog);
    await finish(page, 'Restart');
    await goTo(page, 'Telemetry backends');
    for (const opener of ['Add backend', 'Edit', 'Set its sampling ratio']) await isRefused(opener, 'Review');
    await goTo(page, 'Webhooks');
    await isRefused('Add webhook', 'Add');

    await goTo(page, 'Secrets');
    await isRefused('Add secrets', 'Review');
    await press(page, 'Add secrets');
    await fillAll(dialog, { Key: 'GREETING' });
    await press(dialog, 'Review');
    await fill(dialog, { Reason: MARKUP });
    await finish(page, 'Save and restart');
    expect((await outfall.pod(db)).env.GREETING).toBe(MARKUP);

    await goTo(page, 'Tokens');
    await press(page, 'Create token');
    await fillAll(dialog);
    await press(dialog, 'Create');
    const token = (await dialog.getByRole('figure').innerText()).trim();
    expect(await outfall.call('GET', '/v1/me', undefined, { token })).toMatchObject({
      actor: `token:${MARKUP}`,
      scope: db,
    });
    await finish(page, 'Done');
    await see(page, `Owned by ${MARKUP}`);
    await isInert();

    await goTo(page, 'History');
    await see(page.locator('q'), MARKUP);
    await isInert();
    await fillAll(page.getByRole('form'));
    await press(page, 'Filter');
    await see(page, 'This could not be loaded');
    await isInert();

    await goTo(page, 'Logs');
    await page.locator('summary', { hasText: MARKUP }).click();
    await see(page.locator('pre'), MARKUP);
    await isInert();
    await page.getByRole('link', { name: 'Open its trace' }).click();
    await page.getByRole('list', { name: 'Spans' }).getByText(MARKUP).click();
    await see(page.locator('dt'), MARKUP);
    await isInert();
    expect(await seriousViolations(page)).toEqual([]);
  });

  test('a webhook is added, shows its secret once, and is removed', async () => {
    const sink = await startOtlpSink();
    onTestFinished(() => sink.close());
    const org = await outfall.organization();
    const page = await visit(at(org, 'webhooks'));

    await press(page, 'Add webhook');
    await fill(page, { URL: `${sink.url}/hook`, 'Event types': 'restart.failed' });
    await press(page, 'Add');
    await see(page, 'whsec_');
    await finish(page, 'Done');
    await see(page, 'Only type restart.failed');
    expect(await page.content()).not.toContain('whsec_');
    await press(page, `Remove ${sink.url}`);
    await finish(page, 'Remove');

    expect((await outfall.get(org, '/webhooks')).items).toEqual([]);
    await outfall.call('POST', `${pathOf(org)}/webhooks`, { url: sink.url, filters: { actor: 'deploy.v2' } });
    await see(page, 'Only actor deploy.v2');
  });

  test('a trace of 10,000 spans, each inside the last, is shown a page at a time', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const traceId = newTraceId();
    const ids = Array.from({ length: 10_000 }, newSpanId);
    await storeTelemetry(outfall, db, {
      spans: ids.map((spanId, n) => ({
        ...span({ traceId, spanId, parentSpanId: ids[n - 1] }),
        name: `step ${n}`,
      })),
    });
    const page = await visit(at(db, 'traces?tail=10000'));

    await page.getByRole('link', { name: 'step 0' }).click();
    await press(page, 'Next spans');
    await see(page, '101–200 of 10,000');
    expect(await page.locator('summary').count()).toBe(100);
    await page.getByRole('searchbox').fill('step 9999');
    await see(page.locator('summary'), 'step 9999');
  });

  test('10,000 databases are paged, filtered and switched to', async () => {
    const org = await outfall.organization('db9999');
    const page = await visit('');
    // Creating them would take minutes, so only the listing is made up.
    await page.route(/\/dbs(\?|$)/, (route) => {
      const from = Number(new URL(route.request().url()).searchParams.get('cursor'));
      const items = Array.from({ length: 1000 }, (_, n) => ({
        name: `db${from + n}`,
        uri: `${org}:db${from + n}`,
        state: 'running',
        services: 0,
      }));
      return route.fulfill({ json: { items, next: from < 9000 ? `${from + 1000}` : null } });
    });
    await see(page, 'Organizations');
    await page.goto(`${outfall.url}/console/${at(org, 'overview')}`);

    await see(page, '1–15 of 10,000');
    await page.getByRole('searchbox').fill('DB9999');
    await page.getByRole('link', { name: 'db9999' }).waitFor();
    expect(await seriousViolations(page)).toEqual([]);
    await press(page, 'Switch database');
    await page.getByRole('searchbox', { name: 'Find the database' }).fill('9999');
    await page.getByRole('menuitem', { name: 'db9999' }).click();
    await page.getByRole('heading', { name: 'db9999' }).waitFor();
  });
});
