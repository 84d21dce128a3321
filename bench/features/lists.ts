import { collect } from '@outfall/client';
import { targetsOf } from '../contenders/contender.ts';
import type { Stage } from './stage.ts';

/** Long lists. No worker runs, so these databases are never started. */
export async function timeLists(stage: Stage): Promise<void> {
  const { outfall, client, size } = stage;
  await outfall.create(targetsOf(1, size.listed).map(({ database }) => ({ organization: 'wide', database })));

  await stage.time('List the databases: API', () => collect(client.databases('pxt://wide')));
  await stage.cli('List the databases', 'db list pxt://wide');
  await stage.page('List the databases', 'wide/overview', (page) =>
    page.getByRole('link', { name: 'db0', exact: true }).waitFor(),
  );
  await stage.time('Plan a save to them all: API', () =>
    client.saveSecrets('pxt://wide', { set: { A: '1' } }, { dryRun: true }),
  );
  await stage.time('List the organizations: API', () => collect(client.organizations()));
  await stage.cli('List the organizations', 'org list');
}
