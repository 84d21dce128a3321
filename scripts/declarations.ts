import { isAbsolute, join } from 'node:path';
import { build } from 'rolldown';
import { dts } from 'rolldown-plugin-dts';
import { LIBRARIES, ROOT } from './bundle.ts';

/** Writes each library's types into `outdir`, with what they use of other workspaces folded in, and nothing more. */
export async function bundleDeclarations(outdir: string): Promise<void> {
  await build({
    cwd: ROOT,
    input: LIBRARIES,
    external: (id, importer) => Boolean(importer) && !isAbsolute(id) && !/^(\.|@outfall\/)/.test(id),
    treeshake: { moduleSideEffects: false },
    plugins: [dts({ dtsOnly: true, cwd: ROOT, tsconfig: join(ROOT, 'tsconfig.json') })],
    output: { dir: outdir, chunkFileNames: 'chunks/[name]-[hash].js' },
  });
}
