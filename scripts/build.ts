import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { bundle, ROOT } from './bundle.ts';

const dist = join(ROOT, 'dist');
await rm(dist, { recursive: true, force: true });
await bundle(dist);
