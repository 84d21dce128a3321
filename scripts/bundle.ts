import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** The package's exports, each by its name and its source. */
export const LIBRARIES = {
  client: 'packages/client/src/index.ts',
  consumer: 'packages/consumer/src/index.ts',
};

/**
 * Bundles the workspaces into `outdir`, which must lie inside the checkout, and leaves other packages to Node.
 * Splitting keeps a dynamic import lazy, so that a CLI command never loads the server.
 */
export async function bundle(outdir: string): Promise<void> {
  await build({
    absWorkingDir: ROOT,
    entryPoints: { outfall: 'apps/cli/src/main.ts', ...LIBRARIES },
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node26',
    chunkNames: 'chunks/[name]-[hash]',
    plugins: [
      {
        name: 'workspaces-only',
        setup({ onResolve }) {
          onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
            kind === 'entry-point' || path.startsWith('@outfall/') ? undefined : { path, external: true },
          );
        },
      },
    ],
  });
}
