import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { available } from '@outfall/testkit/parts';
import { startTcpProxy } from '@outfall/testkit/tcp-proxy';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually, pathOf, typesOf, useOutfall } from './fixtures/outfall.ts';

describe.skipIf(!available('postgres'))('a worker that is frozen between reading and acting', () => {
  const outfall = useOutfall({ stack: 'postgres', groups: [['api', 'projector']] });

  /** A process behind a proxy, which can hold it at the moment that Postgres tells it something. */
  async function worker(...services) {
    const url = new URL(outfall.env.OUTFALL_DATABASE_URL);
    const proxy = await startTcpProxy(Number(url.port));
    url.port = `${proxy.port}`;
    const { pid, stop } = await outfall.spawn(services, { OUTFALL_DATABASE_URL: url.href });
    onTestFinished(() => stop('SIGKILL').then(proxy.close));
    return {
      stop,
      freezeAt: (answer) =>
        proxy.tamperOnce((bytes) => {
          const text = bytes.toString('latin1');
          // Outside a transaction, or its locks would keep the other from overtaking it.
          if (!answer.test(text) || !text.endsWith('I')) return undefined;
          process.kill(pid, 'SIGSTOP');
          return bytes;
        }, AbortSignal.timeout(40_000)),
      /** A graceful stop lets it finish what it had in hand. */
      async wakeAndFinish() {
        const stopped = stop();
        process.kill(pid, 'SIGCONT');
        await stopped;
      },
    };
  }

  test.each([
    ['config-worker', 'restart-worker', /ciphertext/],
    ['restart-worker', 'config-worker', /"action":"restart"/],
  ])(
    'brings back neither the pod nor the secrets of a deleted service: %s',
    async (service, other, answer) => {
      const [frozen] = await Promise.all([worker(service), worker(other)]);
      const db = `${await outfall.organization('orders', 'orders/web')}:orders`;
      await outfall.post(db, '/stop');
      await outfall.settled();
      const freezing = frozen.freezeAt(answer);
      await outfall.save(db, { A: 'a secret' });
      expect(await freezing).toBe(true);
      await worker(service);
      await outfall.call('DELETE', pathOf(`${db}/web`));
      await outfall.settled();

      await frozen.wakeAndFinish();

      await outfall.settled();
      expect(existsSync(outfall.folderOf(`${db}/web`))).toBe(false);
    },
  );

  test('fails no restart whose revision was pruned after the target had moved on', async () => {
    const [, frozen] = await Promise.all([worker('config-worker'), worker('restart-worker')]);
    const db = `${await outfall.organization('orders')}:orders`;
    const logged = async (type) =>
      (await outfall.history(db)).filter((event) => event.type.startsWith(`outfall.${type}.`));
    const freezing = frozen.freezeAt(/"action":"restart"/);
    await outfall.save(db, { A: 'first' });
    expect(await freezing).toBe(true);
    await frozen.stop('SIGKILL');
    const { position } = await outfall.save(db, { A: 'second' });
    await eventually(async () => expect(await logged('config.published')).toHaveLength(3));
    await outfall.call('POST', `/v1/rollouts/${position}/pause`);
    const [{ data }] = await logged('restart.sent');
    const revisions = join(outfall.folderOf(db), `workload-${data.workload.id}`, 'revisions');
    await rm(join(revisions, data.revision), { recursive: true });

    await worker('restart-worker');

    await eventually(async () => expect(await logged('restart')).toHaveLength(2));
    expect(typesOf(await logged('restart'))).toEqual(['restart.sent', 'restart.completed']);
    expect((await outfall.podFiles(db)).env.A).toBe('first');
  });
});
