import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { bundle, ROOT } from './bundle.ts';
import { bundleConsole } from './bundle-console.ts';

const dist = join(ROOT, 'dist');
await rm(dist, { recursive: true, force: true });
await Promise.all([bundle(dist), bundleConsole(dist)]);
// Only the package needs them, and they take longer than all the rest.
if (process.argv.includes('--declarations'))
  await (await import('./declarations.ts')).bundleDeclarations(dist);
