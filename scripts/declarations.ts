import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'rolldown';
import { dts } from 'rolldown-plugin-dts';
import { LIBRARIES, ROOT } from './bundle.ts';

const WORKSPACE = /^@outfall\/([^/]+)(?:\/(.+))?$/;

/** Writes each library's types into `outdir`, with what they use of other workspaces folded in, and nothing more. */
export async function bundleDeclarations(outdir: string): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'outfall-types-'));
  try {
    await emitDeclarations(folder);
    const emitted = (source: string): string => join(folder, source.replace(/\.ts$/, '.d.ts'));
    await build({
      input: Object.fromEntries(
        Object.entries(LIBRARIES).map(([name, source]) => [`${name}.d`, emitted(source)]),
      ),
      external: (id) => !id.startsWith('.') && !isAbsolute(id) && !WORKSPACE.test(id),
      treeshake: { moduleSideEffects: false },
      plugins: [
        {
          name: 'emitted-declarations',
          resolveId: {
            order: 'pre',
            handler(id, importer) {
              const [, name, file = 'index'] = WORKSPACE.exec(id) ?? [];
              if (name)
                return emitted(
                  name === 'migrations' ? 'migrations/index.ts' : `packages/${name}/src/${file}.ts`,
                );
              return importer && id.startsWith('.')
                ? join(importer, '..', id.replace(/\.ts$/, '.d.ts'))
                : null;
            },
          },
        },
        dts({ dtsInput: true, tsconfig: false }),
      ],
      output: { dir: outdir, chunkFileNames: 'chunks/[name]-[hash].js' },
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function emitDeclarations(folder: string): Promise<void> {
  const project = {
    extends: join(ROOT, 'tsconfig.json'),
    compilerOptions: {
      noEmit: false,
      noCheck: true,
      declaration: true,
      emitDeclarationOnly: true,
      rootDir: ROOT,
      outDir: folder,
      typeRoots: [join(ROOT, 'node_modules/@types')],
    },
    include: [join(ROOT, 'packages'), join(ROOT, 'migrations')],
    exclude: ['**/*.test.ts', '**/*.fixture.ts', '**/fixtures', 'packages/testkit'].map((path) =>
      join(ROOT, path),
    ),
  };
  await writeFile(join(folder, 'tsconfig.json'), JSON.stringify(project));
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  await promisify(execFile)(process.execPath, [tsc, '--project', folder]);
}
