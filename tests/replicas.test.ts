import { randomUUID } from 'node:crypto';
import { isChained } from '@outfall/event-store';
import { available } from '@outfall/testkit/parts';
import { startTcpProxy } from '@outfall/testkit/tcp-proxy';
import pg from 'pg';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, pathOf, useOutfall } from './fixtures/outfall.ts';

describe.skipIf(!available('postgres'))('two replicas', () => {
  const outfall = useOutfall({ stack: 'postgres', env: { OUTFALL_RATE_LIMIT: '20' } });
  const [one, two] = [{}, {}];
  beforeAll(async () => {
    // The second is farther from Postgres, as one in another zone is, so it loses every close race.
    const far = new URL(outfall.env.OUTFALL_DATABASE_URL);
    const proxy = await startTcpProxy(Number(far.port), { delayMs: 10 });
    far.port = `${proxy.port}`;
    two.url = (await outfall.spawn(['api'], { OUTFALL_DATABASE_URL: far.href })).url;
    return proxy.close;
  });

  const save = (uri, set, options) => outfall.call('PATCH', `${pathOf(uri)}/secrets`, { set }, options);

  test('keep one log without gaps under concurrent writers, in which every answer has its event', async () => {
    const orgs = [await outfall.organization(), await outfall.organization()];
    const writer = async (_, id) => {
      const saved = [];
      for (let n = 0; n < 10; n++) {
        const key = `K_${id}_${n}`;
        saved.push([(await save(orgs[n % 2], { [key]: '1' }, id % 2 ? one : two)).position, key]);
      }
      return saved;
    };

    const saved = (await Promise.all(Array.from({ length: 16 }, writer))).flat();

    const log = await outfall.history('pxt://');
    expect(log.map(({ position }) => position)).toEqual(log.map((_, index) => index + 1));
    expect(saved.map(([position]) => [position, log[position - 1].data.set[0].key])).toEqual(saved);
    for (const org of orgs)
      expect(
        isChained(
          '',
          log.filter(({ subject }) => subject === org),
        ),
      ).toBe(true);
    expect(log).toHaveLength(orgs.length + saved.length);
  });

  test("decide on each other's writes: a no-op, a refusal and a read are never stale", async () => {
    const org = await outfall.organization();
    await save(org, { A: '1' }, one);
    await save(org, { A: '2' }, two);
    expect((await save(org, { A: '1' }, one)).recorded).toBe(true);

    await outfall.post(org, '/dbs', { name: 'orders' }, two);
    expect((await save(`${org}:orders`, { B: '1' }, one)).recorded).toBe(true);
    expect((await outfall.get(`${org}:orders`, '/secrets', two)).items).toHaveLength(2);
  });

  test('both find the namesake of an organization that one of them deleted', async () => {
    const org = await outfall.organization();
    await save(org, { OLD: '1' }, two);

    await outfall.call('DELETE', pathOf(org), undefined, one);
    await outfall.call('POST', '/v1/orgs', { name: org.slice('pxt://'.length) }, one);
    await save(org, { NEW: '1' }, two);

    expect((await outfall.get(org, '/secrets', one)).items).toMatchObject([{ key: 'NEW' }]);
  });

  test('create a name once when both are asked at the same time', async () => {
    for (let n = 0; n < 5; n++) {
      const create = (replica) => outfall.request('POST', '/v1/orgs', { name: `raced${n}` }, replica);
      const answers = await Promise.all([one, two, one, two].map(create));
      expect(answers.map(({ status }) => status).sort()).toEqual([201, 409, 409, 409]);
    }
  });

  test('answer a repeated Idempotency-Key alike, and create one token', async () => {
    const scope = await outfall.organization();
    for (let n = 0; n < 5; n++) {
      const headers = { 'idempotency-key': randomUUID() };
      const create = (replica) =>
        outfall.call('POST', '/v1/tokens', { name: 'ci', role: 'viewer', scope }, { ...replica, headers });
      const answers = await Promise.all([one, two, one, two].map(create));
      expect(answers).toEqual(Array(4).fill(answers[0]));
    }
    expect((await outfall.call('GET', `/v1/tokens?scope=${scope}`)).items).toHaveLength(5);
  });

  test('fail a write that Postgres rejects, and none that was committed along with it', async () => {
    const org = await outfall.organization();
    const client = new pg.Client(outfall.env.OUTFALL_DATABASE_URL);
    await client.connect();
    onTestFinished(() => client.end());
    await client.query("alter table secret_values add check (key <> 'REJECTED')");
    const keys = Array.from({ length: 40 }, (_, n) => (n % 10 === 5 ? 'REJECTED' : `K_${n}`));

    const answers = await Promise.all(
      keys.map((key) => outfall.request('PATCH', `${pathOf(org)}/secrets`, { set: { [key]: '1' } }, two)),
    );

    expect(answers.map(({ status }) => status)).toEqual(keys.map((key) => (key === 'REJECTED' ? 500 : 200)));
    expect(await outfall.history(org)).toHaveLength(1 + 36);
  });

  test('both take writes for an organization that keeps one of them busy', async () => {
    const org = await outfall.organization();
    let busy = true;
    const others = Array.from({ length: 4 }, async (_, id) => {
      while (busy) await save(org, { [`BUSY_${id}`]: randomUUID() }, one);
    });

    try {
      for (let n = 0; n < 3; n++) expect((await save(org, { QUIET: `${n}` }, two)).recorded).toBe(true);
    } finally {
      busy = false;
      await Promise.all(others);
    }
  });

  test('end a revoked token: for writes at once, and for anything within a second', async () => {
    const scope = await outfall.organization();
    const mint = async (role, scope) => {
      const created = await outfall.call('POST', '/v1/tokens', { name: 't', role, scope }, one);
      await outfall.call('GET', '/v1/me', undefined, { ...two, token: created.token });
      await outfall.call('DELETE', `/v1/tokens/${created.id}`, undefined, one);
      return { ...two, token: created.token };
    };

    await expect(save(scope, { A: '1' }, await mint('admin', scope))).rejects.toThrow('401');

    const ofFleet = await mint('viewer', 'pxt://');
    const dueAt = performance.now() + 1000;
    await eventually(() => expect(performance.now()).toBeGreaterThan(dueAt));
    expect((await outfall.request('GET', '/v1/orgs', undefined, ofFleet)).status).toBe(401);
  });

  test("limit each token's rate, but neither another's nor the operator's", async () => {
    const scope = await outfall.organization();
    const [token, other] = [await outfall.mint('viewer', scope), await outfall.mint('viewer', scope)];
    const ask = (token) => outfall.request('GET', '/v1/me', undefined, { token });
    const burst = (token) => Promise.all(Array.from({ length: 100 }, () => ask(token)));

    const limited = await eventually(async () => {
      const answer = (await burst(token)).find(({ status }) => status === 429);
      expect(answer).toBeDefined();
      return answer;
    });

    expect(limited.headers.get('retry-after')).toBe('1');
    expect(limited.body).toMatchObject({
      code: 'rate_limited',
      detail: expect.stringContaining('20 requests'),
    });
    expect((await ask(other)).status).toBe(200);
    expect(new Set((await burst(outfall.token)).map(({ status }) => status))).toEqual(new Set([200]));
    await eventually(async () => expect((await ask(token)).status).toBe(200));
  });
});
