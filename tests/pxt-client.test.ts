import { logRecord, send } from '@outfall/testkit/otlp-requests';
import { available } from '@outfall/testkit/parts';
import { pxtClient } from '@outfall/testkit/pxt-client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually, useOutfall } from './fixtures/outfall.ts';

const VALUE = 'sk-never-to-be-shown';

describe.skipIf(!available('pixeltable') || !available('collector'))(
  'the unmodified pxt client',
  { timeout: 180_000 },
  () => {
    const outfall = useOutfall({ env: { OUTFALL_RUNTIME: 'process' } });
    const printed = [];
    const clients = [];
    let org: string, orders: string, web: string;
    let pxt: Awaited<ReturnType<typeof clientOf>>;

    async function clientOf(token) {
      const client = await pxtClient(outfall.url, token);
      clients.push(client);
      return async (...args) => {
        const result = await client.run(...args);
        printed.push(result.stdout, result.stderr);
        return result;
      };
    }

    async function succeeds(...args) {
      const result = await pxt(...args);
      expect(result, result.stderr).toMatchObject({ status: 0 });
      return result;
    }
    const json = async (...args) => JSON.parse((await succeeds(...args, '--json')).stdout);

    /** The client gives its daemon only so long to start, which a busy machine can miss. */
    const daemonOf = (client) =>
      eventually(async () => expect(await client('health')).toMatchObject({ status: 0 }), 150_000);

    beforeAll(async () => {
      org = await outfall.organization('orders', 'orders/web', 'billing');
      [orders, web] = [`${org}:orders`, `${org}:orders/web`];
      pxt = await clientOf(await outfall.mint('admin', org));
      await daemonOf(pxt);
    }, 240_000);

    afterAll(async () => {
      for (const client of clients) await client.stop();
      await outfall.call('DELETE', `/v1/orgs/${org.slice('pxt://'.length)}`);
      await outfall.settled();
    });

    test('lists databases and services', async () => {
      expect((await succeeds('db', 'list')).stdout).toMatch(/billing +AVAILABLE\norders +AVAILABLE/);
      expect((await succeeds('db', 'status', orders)).stdout).toMatch(/orders +AVAILABLE/);
      expect(await json('service', 'list', orders)).toMatchObject([{ name: 'web', state: 'AVAILABLE' }]);
    });

    test('a save that is cut off between two keys restarts nothing', async () => {
      const keys = [
        `OTEL_EXPORTER_OTLP_HEADERS__A=x-key=${VALUE}`,
        'OTEL_TRACES_SAMPLER_ARG__A=7',
        'LATER=1',
      ];
      const { status, stderr } = await pxt('secret', 'set', orders, ...keys);

      expect(status).toBe(1);
      expect(stderr).toMatch(/refused this request: OTEL_TRACES_SAMPLER_ARG__A /);
      expect(await json('secret', 'list', orders)).toEqual([
        { key: 'OTEL_EXPORTER_OTLP_HEADERS__A', scope: orders },
      ]);
      expect(await outfall.restarts(orders, web)).toEqual([0, 0]);
      expect(await outfall.workload(orders)).toMatchObject({ pending: true, held: true });
      await succeeds('secret', 'delete', orders, 'OTEL_EXPORTER_OTLP_HEADERS__A');
      expect(await json('secret', 'list', orders)).toEqual([]);
    });

    test('a secret reaches each workload with its own restart, which the client waits for', async () => {
      await succeeds('secret', 'set', org, 'API_KEY=inherited');
      const { stderr } = await succeeds('secret', 'set', orders, `API_KEY=${VALUE}`);
      expect(stderr).toContain(`pxt db restart ${orders}`);
      expect(stderr).toContain(`pxt service restart ${web}`);
      expect(await json('secret', 'list')).toEqual([
        { key: 'API_KEY', scope: org },
        { key: 'API_KEY', scope: orders, overrides_org: true },
      ]);

      await succeeds('db', 'restart', orders);
      expect((await outfall.podFiles(orders)).env.API_KEY).toBe(VALUE);
      expect((await outfall.podFiles(web)).env.API_KEY).toBeUndefined();

      await succeeds('service', 'restart', web);
      expect((await outfall.podFiles(web)).env.API_KEY).toBe(VALUE);
      expect(await outfall.restarts(orders, web, `${org}:billing`)).toEqual([1, 1, 0]);
    });

    test('stops and starts a database', async () => {
      expect((await succeeds('db', 'stop', `${org}:billing`)).stdout).toMatch(/billing +STOPPED/);
      expect((await succeeds('db', 'start', `${org}:billing`)).stdout).toMatch(/billing +AVAILABLE/);
      expect((await outfall.podFiles(`${org}:billing`)).env.API_KEY).toBe('inherited');
    });

    test("reads each workload's own log, and lets no line act on the terminal", async () => {
      for (const uri of [orders, web]) {
        const { otlp } = await outfall.workload(uri);
        await send(otlp.http, 'logs', [logRecord(`from ${uri}\u001b[2J\nsecond line`)]);
      }
      for (const uri of [orders, web]) {
        await eventually(async () => expect((await outfall.get(uri, '/logs')).items).toHaveLength(1));
        const { stdout } = await succeeds(uri === web ? 'service' : 'db', 'logs', uri);
        expect(stdout.replace(/^\S+Z /, '')).toBe(`- from ${uri}\\u001b[2J\n    second line\n`);
      }
      expect((await succeeds('db', 'logs', orders, '--since', '2d')).stdout).toMatch(
        /^outfall: .* keeps 1 day/,
      );
    });

    test('sets a secret for a database that is created later', async () => {
      await succeeds('secret', 'set', `${org}:later`, `EARLY=${VALUE}`);
      expect(await json('secret', 'list', `${org}:later`)).toContainEqual({
        key: 'EARLY',
        scope: `${org}:later`,
      });
      await outfall.post(org, '/dbs', { name: 'later' });
      expect((await outfall.pod(`${org}:later`)).env.EARLY).toBe(VALUE);
    });

    test("a database's viewer may change nothing, and sees no sibling", async () => {
      const viewer = await clientOf(await outfall.mint('viewer', `${org}:billing`));
      await daemonOf(viewer);

      expect(await viewer('db', 'list')).toMatchObject({ status: 0, stdout: 'billing  AVAILABLE\n' });
      expect(await viewer('secret', 'set', `${org}:billing`, `A=${VALUE}`)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('This takes the role admin'),
      });
      expect(await viewer('db', 'restart', orders)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('does not exist, or this token cannot see it'),
      });
    });

    test('stops a service, and deletes a database', async () => {
      await Promise.all([
        succeeds('service', 'stop', web),
        succeeds('db', 'delete', `${org}:billing`, '--force'),
      ]);
      expect(await outfall.workload(web)).toMatchObject({ state: 'stopped', revision: null });
      await expect(outfall.get(`${org}:billing`)).rejects.toThrow('does not exist');
    });

    test('no value was shown', async () => {
      expect(printed.join('')).toContain('API_KEY');
      expect(printed.join('') + outfall.logs() + JSON.stringify(await outfall.history(org))).not.toContain(
        VALUE,
      );
    });
  },
);
