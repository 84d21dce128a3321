import { available } from '@outfall/testkit/parts';
import pg from 'pg';
import { Webhook } from 'standardwebhooks';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually, pathOf, SERVICES, typesOf, useOutfall } from './fixtures/outfall.ts';
import { startReceiver } from './fixtures/receiver.ts';
import { positionsOf } from './fixtures/stream.ts';

const LOOPBACK = { OUTFALL_EGRESS_ALLOW: '127.0.0.1' };
const SAVES = { type: 'secrets.changed' };

function add(outfall, uri, url, fields, options) {
  return outfall.post(uri, '/webhooks', { url, ...fields }, options);
}

function until(outfall, uri, id, expected) {
  return eventually(async () => {
    const webhook = (await outfall.get(uri, '/webhooks')).items.find((item) => item.id === id);
    expect(webhook).toMatchObject(expected);
    return webhook;
  });
}

async function saveSome(outfall, uri, count) {
  const positions = [];
  for (let n = 0; n < count; n++)
    positions.push((await outfall.save(uri, { N: crypto.randomUUID() })).position);
  return positions;
}

describe('on the embedded database', () => {
  const outfall = useOutfall({ stack: 'embedded' });

  test('events verify with the standardwebhooks library, and arrive after an outage, in order', async () => {
    const org = await outfall.organization('orders');
    const receiver = await startReceiver();
    const { id, secret } = await add(outfall, org, receiver.url, { after: 0 });
    await until(outfall, org, id, { state: 'current' });

    receiver.stop();
    const [first] = await saveSome(outfall, org, 5);
    const error = 'No connection could be made (ECONNREFUSED).';
    await until(outfall, org, id, { state: 'failing', failure: { position: first, error } });
    await outfall.settled();
    await receiver.start();

    const history = await outfall.history(org);
    const recovered = await until(outfall, org, id, { state: 'current', delivered: history.at(-1).position });
    expect(recovered.failure).toBeUndefined();
    expect(receiver.requests.map(({ body, headers }) => new Webhook(secret).verify(body, headers))).toEqual(
      history,
    );
    expect(receiver.requests.map(({ headers }) => headers['webhook-id'])).toEqual(
      history.map((event) => event.id),
    );
  });

  test('an empty filter is refused, and not taken for none', async () => {
    const org = await outfall.organization();
    const { url } = await startReceiver();
    for (const name of ['database', 'key', 'backend', 'actor', 'type']) {
      const answer = await outfall.request('POST', `${pathOf(org)}/webhooks`, {
        url,
        filters: { [name]: '' },
      });
      expect(answer.body.detail).toContain(name);
    }
    expect((await outfall.get(org, '/webhooks')).items).toEqual([]);
  });

  test('a tenant may not name an internal address, however it is spelled', async () => {
    const org = await outfall.organization();
    const token = await outfall.mint('admin', org);
    const receiver = await startReceiver();
    const { port } = new URL(receiver.url);

    for (const host of ['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]']) {
      const answer = await outfall.request(
        'POST',
        `${pathOf(org)}/webhooks`,
        { url: `http://${host}:${port}/` },
        { token },
      );
      expect(answer).toMatchObject({ status: 422, body: { code: 'address_not_allowed' } });
    }
    expect((await outfall.get(org, '/webhooks')).items).toEqual([]);
  });
});

describe('with loopback allowed', () => {
  const outfall = useOutfall({ env: LOOPBACK });

  test('a refused event is tried again and holds up the rest, and a redirect is not followed', async () => {
    const org = await outfall.organization();
    const receiver = await startReceiver(() => 307);
    const { id } = await add(outfall, org, `${receiver.url}/hook`, { filters: SAVES });
    const positions = await saveSome(outfall, org, 3);

    await eventually(() => expect(receiver.requests.length).toBeGreaterThan(1));
    const error = 'The receiver answered HTTP 307, a redirect, which is never followed.';
    await until(outfall, org, id, { state: 'failing', failure: { position: positions[0], error } });
    expect(new Set(receiver.requests.map(({ url, event }) => `${url} ${event.position}`))).toEqual(
      new Set([`/hook ${positions[0]}`]),
    );

    await outfall.post(org, `/webhooks/${id}/replay`, { after: positions[0] });
    await eventually(() => expect(receiver.requests.at(-1).event.position).toBe(positions[1]));
    receiver.answer = () => 200;
    await eventually(() => expect(positionsOf(receiver.accepted)).toEqual(positions.slice(1)));
  });

  test('a replay sends again from a position, through the filters', async () => {
    const org = await outfall.organization('orders');
    const receiver = await startReceiver();
    const { id } = await add(outfall, org, receiver.url, { filters: { key: 'N', database: 'Orders' } });
    const positions = await saveSome(outfall, `${org}:orders`, 25);
    await outfall.save(`${org}:orders`, { OTHER: '1' });
    await saveSome(outfall, org, 1);
    await until(outfall, org, id, { state: 'current', delivered: positions.at(-1) });

    await outfall.post(org, `/webhooks/${id}/replay`, { after: positions[1] });

    await eventually(() =>
      expect(positionsOf(receiver.accepted)).toEqual([...positions, ...positions.slice(2)]),
    );
  });

  test('receivers that hang delay no other', async () => {
    const org = await outfall.organization();
    const hanging = await startReceiver(() => new Promise(() => {}));
    const healthy = await startReceiver();
    for (let n = 0; n < 9; n++) await add(outfall, org, hanging.url, { filters: SAVES });
    await add(outfall, org, healthy.url, { filters: SAVES });

    const positions = await saveSome(outfall, org, 1);
    await eventually(() => expect(hanging.requests).toHaveLength(9));
    positions.push(...(await saveSome(outfall, org, 3)));
    await eventually(() => expect(positionsOf(healthy.accepted)).toEqual(positions));

    // None of the hanging requests has ended yet.
    expect((await outfall.get(org, '/webhooks')).items.filter(({ failure }) => failure)).toEqual([]);
    const eleventh = await outfall.request('POST', `${pathOf(org)}/webhooks`, { url: healthy.url });
    expect(eleventh.body).toMatchObject({
      code: 'limit_exceeded',
      detail: expect.stringContaining('10 webhooks'),
    });
    await outfall.call('DELETE', pathOf(org));
  });

  test('only the receiver sees more of the URL than its origin, and the secret is shown once', async () => {
    const org = await outfall.organization();
    const receiver = await startReceiver(() => 500);
    const url = ` ${receiver.url.replace('//', '//ann:hush%2F1@')}/hush-2?token=hush-3\n`;
    const headers = { 'idempotency-key': 'once' };
    const added = await add(outfall, org, url, { after: 0 }, { headers });
    expect(await add(outfall, org, url, { after: 0 }, { headers })).toEqual(added);
    outfall.answers.length = 0;

    await until(outfall, org, added.id, { origin: receiver.url, state: 'failing' });
    await outfall.call('DELETE', `${pathOf(org)}/webhooks/${added.id}`);
    expect(typesOf(await outfall.history(org))).toEqual([
      'organization.created',
      'webhook.added',
      'webhook.removed',
    ]);

    const authorization = `Basic ${btoa('ann:hush/1')}`;
    expect(receiver.requests[0]).toMatchObject({ url: '/hush-2?token=hush-3', headers: { authorization } });
    const shown = [...outfall.answers, outfall.logs(), ...receiver.requests.map(({ body }) => body)].join();
    for (const hidden of ['hush', added.secret.slice(6), 'what the receiver wrote'])
      expect(shown).not.toContain(hidden);
  });

  test("a database's token learns nothing of a sibling through webhooks", async () => {
    const org = await outfall.organization('orders', 'sibling');
    const own = `${org}:orders`;
    const token = await outfall.mint('admin', own);
    const [mine, theirs] = [await startReceiver(), await startReceiver()];
    const others = [await add(outfall, `${org}:sibling`, theirs.url), await add(outfall, org, theirs.url)];
    const { id } = await add(outfall, own, mine.url, { after: 0 }, { token });

    await outfall.save(`${org}:sibling`, { SIBLING_KEY: '1' });
    await outfall.save(org, { INHERITED: '1' });
    await outfall.settled();
    const history = await outfall.history(own, { token });
    await eventually(() => expect(mine.accepted).toEqual(history));
    expect(JSON.stringify(mine.accepted)).not.toMatch(/sibling/i);

    expect((await outfall.get(own, '/webhooks', { token })).items).toMatchObject([{ id, scope: own }]);
    expect((await outfall.get(org, '/webhooks')).items).toHaveLength(3);
    const ask = async (method, uri, suffix, body) => {
      const { status, body: problem } = await outfall.request(
        method,
        `${pathOf(uri)}/webhooks${suffix}`,
        body,
        { token },
      );
      return `${status} ${problem.detail}`;
    };
    const unknown = await ask('DELETE', own, '/absent');
    expect(unknown).toMatch(/^404/);
    for (const other of others) {
      expect(await ask('DELETE', own, `/${other.id}`)).toBe(unknown);
      expect(await ask('POST', own, `/${other.id}/replay`, { after: 0 })).toBe(unknown);
    }
    expect(await ask('GET', `${org}:sibling`, '')).toMatch(/^404/);
    expect(await ask('POST', `${org}:sibling`, '', { url: mine.url })).toMatch(/^404/);
    expect(await ask('GET', org, '')).toMatch(/^403/);
    await outfall.call('DELETE', pathOf(org));
  });

  test('the CLI adds, lists, replays and removes, also for the fleet', async () => {
    const org = await outfall.organization();
    const receiver = await startReceiver(() => 503);
    const types = ['--type', 'plan.changed', '--type', 'log.recovered'];
    const added = await outfall.cli(['webhook', 'add', 'pxt://', ...types], {
      input: `${receiver.url}/hush\n`,
    });
    const [, id] = /webhook (\w+) from/.exec(added.stderr);
    const { position } = await outfall.call('PUT', `${pathOf(org)}/plan`, { plan: 'pro' });
    await until(outfall, 'pxt://', id, { state: 'failing' });
    const { body, headers } = receiver.requests[0];
    expect(new Webhook(added.stdout.trim()).verify(body, headers)).toMatchObject({ position });

    const [listed, unasked, beyond] = await Promise.all([
      outfall.cli(['webhook', 'list']),
      outfall.cli(['webhook', 'remove', 'pxt://', id]),
      outfall.cli(['webhook', 'replay', 'pxt://', id, '--after', '999999']),
    ]);
    expect(listed.stdout).toMatch(
      new RegExp(`${id} .* failing .*type=plan.changed,log.recovered +Event ${position} failed .* HTTP 503`),
    );
    expect(unasked).toMatchObject({ status: 2, stderr: expect.stringContaining('add --yes') });
    expect(beyond).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('has not reached position 999999'),
    });

    expect(await outfall.cli(['webhook', 'remove', 'pxt://', id, '--yes'])).toMatchObject({ status: 0 });
    const history = await outfall.cli(['history', 'pxt://', '--limit', '1']);
    expect(history.stdout).toContain(`operator removed the webhook ${id} from pxt:// to ${receiver.url}.`);
  });

  test.skipIf(!available('postgres')).for(['webhook', 'database', 'organization'])(
    'deleting the %s erases the URL and the secret, and nothing more is sent',
    async (what) => {
      const org = await outfall.organization('orders');
      const uri = `${org}:orders`;
      let answer = null;
      const receiver = await startReceiver(() => new Promise((resolve) => (answer = resolve)));
      const { id } = await add(outfall, uri, `${receiver.url}/hush`, { after: 0 });
      const client = new pg.Client(outfall.env.OUTFALL_DATABASE_URL);
      await client.connect();
      onTestFinished(() => client.end());
      const values = async () =>
        (await client.query('select * from secret_values where scope_id = $1', [id])).rows;
      await eventually(() => expect(receiver.requests).toHaveLength(1));
      expect((await values()).map(({ ciphertext }) => /hush|whsec/.test(ciphertext))).toEqual([false, false]);

      const paths = {
        webhook: `${pathOf(uri)}/webhooks/${id}`,
        database: pathOf(uri),
        organization: pathOf(org),
      };
      await outfall.call('DELETE', paths[what]);
      answer(200);

      expect(await values()).toEqual([]);
      await eventually(async () =>
        expect((await client.query('select from webhooks where id = $1', [id])).rows).toEqual([]),
      );
      expect((await outfall.get('pxt://', '/webhooks')).items.map((item) => item.id)).not.toContain(id);
      expect(receiver.requests).toHaveLength(1);
    },
  );
});

describe.skipIf(!available('postgres'))('with several notifiers', () => {
  const groups = [SERVICES.filter((name) => name !== 'notifier'), ['notifier'], ['notifier']];
  const outfall = useOutfall({ stack: 'postgres', env: LOOPBACK, groups });
  const notifiers = () => outfall.processes.filter(({ only }) => only.includes('notifier'));

  test('each event is sent once and in order, also while one of them stops', async () => {
    const org = await outfall.organization();
    const receivers = await Promise.all([1, 2, 3, 4].map(() => startReceiver()));
    for (const { url } of receivers) await add(outfall, org, url, { filters: SAVES });

    const positions = await saveSome(outfall, org, 30);
    const [status, more] = await Promise.all([notifiers()[0].stop(), saveSome(outfall, org, 30)]);

    expect(status).toBe(0);
    for (const { accepted } of receivers)
      await eventually(() => expect(positionsOf(accepted)).toEqual([...positions, ...more]));
  });

  test('a slow receiver has one request at a time, until its sender is killed and another goes on', async () => {
    const org = await outfall.organization();
    const receiver = await startReceiver(() => new Promise(() => {}));
    const { id } = await add(outfall, org, receiver.url, { filters: SAVES });
    const positions = await saveSome(outfall, org, 2);
    await eventually(() => expect(receiver.requests).toHaveLength(1));
    const client = new pg.Client(outfall.env.OUTFALL_DATABASE_URL);
    await client.connect();
    onTestFinished(() => client.end());
    const lease = async () => (await client.query('select * from webhooks where id = $1', [id])).rows[0];
    const first = await lease();
    const sending = notifiers();

    await outfall.spawn(['notifier']);
    await eventually(async () => expect((await lease()).leased_until).not.toEqual(first.leased_until));
    expect(await lease()).toMatchObject({ sender: first.sender, failures: 0 });
    receiver.answer = () => 204;
    await Promise.all(sending.map((notifier) => notifier.stop('SIGKILL')));

    await eventually(() => expect(positionsOf(receiver.accepted)).toEqual(positions));
    expect(receiver.requests).toHaveLength(3);
  });

  test('an address that is no longer allowed is refused on sending, and commands settle without a notifier', async () => {
    const org = await outfall.organization();
    const receiver = await startReceiver();
    const { id } = await add(outfall, org, receiver.url, {}, { token: await outfall.mint('admin', org) });
    await until(outfall, org, id, { state: 'current' });
    await Promise.all(notifiers().map((notifier) => notifier.stop()));

    await saveSome(outfall, org, 1);
    await outfall.settled();
    await until(outfall, org, id, { state: 'sending' });
    await outfall.spawn(['notifier'], { OUTFALL_EGRESS_ALLOW: '' });

    await until(outfall, org, id, { failure: { error: expect.stringContaining('OUTFALL_EGRESS_ALLOW') } });
    expect(receiver.requests).toEqual([]);
  });
});
