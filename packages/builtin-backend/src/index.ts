import type { BuiltinBackend, BuiltinSettings } from './builtin-backend.ts';
import { cloudwatchBackend } from './cloudwatch/cloudwatch-backend.ts';
import { filesBackend } from './files/files-backend.ts';
import { noBackend } from './no-backend.ts';

export type { BuiltinBackend, BuiltinSettings, TelemetryQuery } from './builtin-backend.ts';
export { type LogRecord, logRecordSchema, type Span, spanSchema } from './records.ts';

export function builtinBackend(settings: BuiltinSettings): BuiltinBackend {
  switch (settings.kind) {
    case 'none':
      return noBackend();
    case 'files':
      return filesBackend(settings.dataDir);
    case 'cloudwatch':
      return cloudwatchBackend(settings.region, settings.endpoint);
  }
}
