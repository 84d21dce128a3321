import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { spawnOutfall } from '@outfall/testkit/outfall-process';
import { scratchFolder } from '@outfall/testkit/server-process';
import { ROOT } from './bundle.ts';
import { referencePages } from './reference/pages.ts';

const settings = { OUTFALL_DATA_DIR: await scratchFolder('reference') };
const server = await spawnOutfall(join(ROOT, 'dist', 'outfall.js'), settings, ['api']);
try {
  for (const [path, text] of await referencePages(server.url)) await writeFile(path, text);
} finally {
  await server.stop();
}
