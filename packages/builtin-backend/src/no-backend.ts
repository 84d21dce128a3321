import { Refusal } from '@outfall/domain';
import type { BuiltinBackend } from './builtin-backend.ts';

export function noBackend(): BuiltinBackend {
  return {
    target: () => ({ kind: 'none' }),
    provision: async () => {},
    remove: async () => {},
    expire: async () => {},
    spans: refuseRead,
    logs: refuseRead,
  };
}

async function refuseRead(): Promise<never> {
  throw new Refusal(
    'conflict',
    'This server keeps no telemetry: its operator set OUTFALL_BUILTIN=none. ' +
      'Read it in a backend that you added; `outfall backend list` shows them.',
  );
}
