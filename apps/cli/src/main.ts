#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { exitStatusOf } from './failure.ts';
import { createProgram } from './program.ts';
import { ignoreClosedPipes } from './terminal/output.ts';

// This file runs as dist/outfall.js.
const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

ignoreClosedPipes();
try {
  await createProgram(version).parseAsync();
} catch (error) {
  process.exitCode = exitStatusOf(error);
}
