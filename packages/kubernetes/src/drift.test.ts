import { expect, test } from 'vitest';
import { DriftLedger } from './drift.ts';

const HOUR_MS = 3_600_000;

function view({ attempt = 1, repairedAtMs = [10, 20, 30], hasDrifted = false, uid = 'u' } = {}) {
  return { uid, hasDrifted, receipt: { workload: 'w', intent: { attempt }, repairedAtMs } };
}

test("a new worker counts another worker's repairs", () => {
  expect(new DriftLedger().check('w', view({ hasDrifted: true }), 40).repairedAtMs).toHaveLength(3);
});

test('repairs are forgiven once one has held for an hour', () => {
  const ledger = new DriftLedger();
  ledger.check('w', view(), 30 + HOUR_MS);
  expect(ledger.check('w', view({ hasDrifted: true }), 2 * HOUR_MS).repairedAtMs).toEqual([]);
});

test('a fight that was given up is not taken up again an hour later', () => {
  const ledger = new DriftLedger();
  ledger.check('w', view(), 40);
  for (const nowMs of [50, 2 * HOUR_MS, 4 * HOUR_MS]) {
    expect(ledger.check('w', { uid: 'u' }, nowMs).repairedAtMs).toHaveLength(3);
  }
});

test('an older receipt, as `kubectl rollout undo` brings back, is drift', () => {
  const ledger = new DriftLedger();
  ledger.check('w', view({ attempt: 2, repairedAtMs: [] }), 40);
  expect(ledger.check('w', view(), 50)).toMatchObject({ attempt: 2, repairedAtMs: [] });
});

test('a controller that was created again starts afresh', () => {
  const ledger = new DriftLedger();
  ledger.check('w', view(), 40);
  expect(ledger.check('w', { uid: 'other' }, 50)).toBeUndefined();
});
