import type { Reporter, TestCase, TestModule } from 'vitest/node';
import { missingParts } from './parts.ts';

/** Names what was skipped and how to enable it. With OUTFALL_TEST_NO_SKIPS=1, a skip fails the run. */
export default class SkipReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    const skipped = new Set(modules.flatMap(skippedTests).map(outermostSkipped));
    if (skipped.size === 0) return;

    const missing = missingParts().map(({ part, howToEnable }) => `${part}: ${howToEnable}`);
    printList('Skipped:', [...skipped]);
    printList('Missing on this machine:', missing);
    if (process.env.OUTFALL_TEST_NO_SKIPS === '1') {
      console.error('OUTFALL_TEST_NO_SKIPS=1 allows no skipped test.');
      process.exitCode = 1;
    }
  }
}

function skippedTests(module: TestModule): TestCase[] {
  // Tests left out by `-t` count as skipped too, though nothing is missing.
  const pattern = module.project.config.testNamePattern;
  return [...module.children.allTests('skipped')].filter(
    (test) => pattern?.test(test.fullName.replaceAll(' > ', ' ')) ?? true,
  );
}

function outermostSkipped(test: TestCase): string {
  let name = test.fullName;
  for (let suite = test.parent; suite.type === 'suite'; suite = suite.parent) {
    if (suite.state() === 'skipped') name = suite.fullName;
  }
  return `${test.module.relativeModuleId} > ${name}`;
}

function printList(title: string, lines: readonly string[]): void {
  if (lines.length > 0) console.log(`${[title, ...lines].join('\n  ')}\n`);
}
