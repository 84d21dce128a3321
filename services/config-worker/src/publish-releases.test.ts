import { resolution, STANDARD_PORTS, withdrawal } from '@outfall/domain';
import { WORKLOAD } from '@outfall/domain/life.fixture';
import { commitEffects } from '@outfall/subscription';
import { useDatabase } from '@outfall/testkit/migrated-database';
import { expect, test } from 'vitest';
import { publishReleases } from './publish-releases.ts';

const postgres = useDatabase();

test.each(['provision', 'publish'])(
  'a workload that is deleted during its %s is removed again, whichever replica saw the deletion',
  async (slowStep) => {
    const { db } = postgres;
    const host = { service: 'config-worker', postgres, db };
    const workload = { ...WORKLOAD, id: slowStep };
    const step = (asOf) => ({ workload, asOf, causes: [asOf], rollout: asOf, project: {}, plan: 'pro' });
    const record = (effect) => commitEffects(host, () => [{ workload, decide: () => [effect] }]);
    const steps = {
      provision: async () => {},
      ports: async () => STANDARD_PORTS,
      render: async () => [{ revision: { id: 'r' }, inputs: 'i' }],
      publish: async () => Promise.reject(new Error('It got halfway.')),
      [slowStep]: () => record(withdrawal(step(2), 'deleted')),
    };
    await record(resolution({ ...step(1), release: 'explicit' }, []));

    await publishReleases(host, { renderer: steps, store: steps, builtin: steps }, [
      { workloadId: workload.id, failures: 0 },
    ]);

    const tasks = db.selectFrom('tasks').select('worker').where('workload_id', '=', workload.id);
    expect(await tasks.execute()).toEqual([{ worker: 'restart-worker' }]);
  },
);
