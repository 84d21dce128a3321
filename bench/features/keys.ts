import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Saved } from '@outfall/contract';
import { scratchFolder } from '@outfall/testkit/server-process';
import type { Stage } from './stage.ts';

const URI = 'pxt://org0:db0';
const DB = '/v1/orgs/org0/dbs/db0';

/** One database with `size.keys` keys, all of which change in each save. */
export async function timeKeys(stage: Stage): Promise<void> {
  const { outfall, size } = stage;
  const names = Array.from({ length: size.keys }, (_, index) => `KEY_${index}`);
  const save = (value: string, query = ''): Promise<Saved> =>
    outfall.call('PATCH', `${DB}/secrets${query}`, {
      set: Object.fromEntries(names.map((name) => [name, value])),
    });
  const first = await save('first');
  let last = first;

  await stage.time('Save every key: API', async (round) => {
    last = await save(`value ${round}`);
  });
  await stage.time('Revert that save: API', async () => {
    last = await outfall.call('POST', `${DB}/revert`, { position: last.position });
  });
  await stage.time('Save one key among them: API', (round) =>
    outfall.call('PATCH', `${DB}/secrets`, { set: { KEY_0: `${round}` } }),
  );
  await save('last');
  await outfall.quiet?.();

  const file = join(await scratchFolder('keys'), '.env');
  await writeFile(file, names.map((name) => `${name}=planned\n`).join(''));
  await stage.time('Plan a save of every key: API', () => save('planned', '?dryRun=true'));
  await stage.cli('Plan a save of every key', `secret import ${URI} ${file} --dry-run`);
  await stage.cli('Plan a restore', `restore ${URI} --to ${first.position} --dry-run`);
  await stage.get('List the keys', `${DB}/secrets`);
  await stage.cli('List the keys', `secret list ${URI}`);
  await stage.page('List the keys', 'org0:db0/secrets', (page) =>
    page.getByText('KEY_0', { exact: true }).waitFor(),
  );
  await stage.get('Diff', `${DB}/diff?from=${first.position}`);
  await stage.cli('Diff', `diff ${URI} ${first.position} 0s`);
  await stage.get('Why', `${DB}/why`);
  await stage.cli('Why', `why ${URI}`);
  await stage.get('History of those saves', `${DB}/events`);
  await stage.cli('History of those saves', `history ${URI}`);
  await stage.page('History of those saves', 'org0:db0/history', (page) =>
    page.getByText('KEY_0').first().waitFor(),
  );
  await stage.get("A database's status", DB);
  await stage.get('Its config', `${DB}/config`);
  await stage.page('Its backends', 'org0:db0/backends', (page) =>
    page.getByRole('article', { name: 'TEMPO' }).waitFor(),
  );
}
