import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { scratchFolder } from './server-process.ts';

const ROOT = join(import.meta.dirname, '../../..');
const UP = 'Imports point down';
const BOTTOM = 'domain is the bottom layer';
const KAFKA = 'Reach Kafka through';
const TESTKIT = 'Only tests and benchmarks';
const RELATIVE = 'A relative import stays';

const REFUSED = [
  ['packages/keyring/src/*.ts', '@outfall/api', UP],
  ['packages/bus/src/*.ts', '@outfall/relay', UP],
  ['packages/testkit/src/*.ts', '@outfall/cli', UP],
  ['migrations/*.ts', '@outfall/projector', UP],
  ['services/api/src/*.ts', '@outfall/cli', UP],
  ['services/api/src/*.ts', '@outfall/relay', UP],
  ['packages/domain/src/backends/*.ts', '@outfall/keyring', BOTTOM],
  ['packages/domain/src/*.ts', '@outfall/testkit/parts', BOTTOM],
  ['packages/domain/src/*.ts', 'kafkajs', KAFKA],
  ['services/relay/src/*.ts', 'kafkajs', KAFKA],
  ['services/relay/src/*.test.ts', 'kafkajs/src/errors', KAFKA],
  ['apps/cli/src/*.ts', 'kafkajs', KAFKA],
  ['apps/cli/src/*.ts', '@outfall/testkit/parts', TESTKIT],
  ['services/api/src/*.ts', '@outfall/testkit/postgres', TESTKIT],
  ['packages/bus/src/*.ts', '@outfall/testkit/kafka', TESTKIT],
  ['services/api/src/*.ts', '../../relay/src/index.ts', RELATIVE],
  ['services/api/src/routes/*.test.ts', '../../../../migrations/index.ts', RELATIVE],
  ['apps/cli/src/*.ts', '../../../package.json', RELATIVE],
  ['migrations/*.ts', '../package.json', RELATIVE],
  ['bench/*.ts', '../packages/bus/src/session.ts', RELATIVE],
];

const ALLOWED = [
  ['apps/cli/src/*.ts', '@outfall/api'],
  ['services/relay/src/*.ts', '@outfall/bus'],
  ['packages/bus/src/*.ts', 'kafkajs'],
  ['packages/testkit/src/*.ts', 'kafkajs'],
  ['packages/keyring/src/*.ts', '@outfall/domain'],
  ['services/api/src/*.test.ts', '@outfall/testkit/postgres'],
  ['bench/*.ts', '@outfall/testkit/postgres'],
  ['packages/runtime/src/fixtures/*.ts', '@outfall/testkit/parts'],
  ['services/api/src/routes/v1/*.ts', '../../app.ts'],
];

const CASES = [...REFUSED, ...ALLOWED].flatMap(([pattern, source, rule], index) =>
  [`import '${source}';`, `export * from '${source}';`, `await import('${source}');`].map((code, form) => ({
    file: pattern.replace('*', `case-${index}-${form}`),
    code,
    rule,
  })),
);

let findings: string[];
beforeAll(async () => {
  const folder = await scratchFolder('layering');
  for (const file of ['biome.json', '.ci/relative-imports.grit'])
    cpSync(join(ROOT, file), join(folder, file));
  for (const { file, code } of CASES) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), code);
  }
  const lint = ['lint', '--reporter=github', '--max-diagnostics=none', '--vcs-enabled=false'];
  findings = spawnSync(join(ROOT, 'node_modules/.bin/biome'), lint, {
    cwd: folder,
    encoding: 'utf8',
  }).stdout.split('\n');
});

test.for(CASES)('the linter judges $code in $file', ({ file, rule }) => {
  const found = findings.filter((line) => line.includes(`${file},`));
  expect(found).toEqual(rule ? [expect.stringContaining(rule)] : []);
});
