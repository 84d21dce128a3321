import { type Destination, exportersOf } from './destination.ts';
import { type Intake, SPLIT } from './intake.ts';
import { filter, quoted } from './ottl.ts';
import type { Pipeline } from './pipeline.ts';

/** What uvicorn's own formatter, or Pixeltable's, puts before a message. */
const PREFIX = String.raw`INFO: +|[\d ,:-]+ INFO \S+ uvicorn\.access \S+ `;

/** The whole of an access line, such as `10.0.0.1:5000 - "GET /health HTTP/1.1" 200 OK`. */
const PROBE_LINE = String.raw`^(${PREFIX})?(\S* - )?"GET /health(\?\S*)? HTTP/[\d.]+" \d{3}( OK| Service Unavailable| Internal Server Error)?\s*$`;

const DROP_PROBES = filter(
  'probes',
  'logs',
  `IsString(log.body) and IsMatch(log.body, ${quoted(PROBE_LINE)})`,
);

export function logPipelines(
  { receiver, processors, mask }: Intake,
  destinations: readonly Destination[],
): Pipeline[] {
  return [
    {
      id: 'logs',
      receiver,
      processors: [...processors, DROP_PROBES, SPLIT, mask],
      exporters: exportersOf(destinations),
    },
  ];
}
