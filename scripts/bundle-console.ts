import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './bundle.ts';

/** Puts the console, with its libraries, beside the bundle in `outdir`, where the API looks for it. */
export async function bundleConsole(outdir: string): Promise<void> {
  const folder = join(outdir, 'console');
  await cp(join(ROOT, 'apps/console/public'), folder, { recursive: true });
  await build({
    absWorkingDir: ROOT,
    entryPoints: ['apps/console/src/main.tsx', 'apps/console/src/styles/main.css'],
    entryNames: '[name]',
    outdir: folder,
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome123', 'firefox124', 'safari17.5'],
  });
}
