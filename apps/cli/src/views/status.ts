import type { CallerView, Status } from '@outfall/client';
import { align, table } from '../terminal/table.ts';
import { paint, type Text } from '../terminal/text.ts';

export function holdUps({ notices, waiting }: Status): string[] {
  return [
    ...notices.map(({ service, message }) => `${service}: ${message}`),
    ...waiting.map(({ subject, note }) => `${subject}: ${note}`),
  ];
}

export function describeCaller({ actor, role, scope }: CallerView): string {
  return `${actor}, with the role ${role} in ${scope}`;
}

export function statusLines(url: string, caller: CallerView, status: Status): Text[] {
  const { head, applied, settled, consumers, failures } = status;
  const progress = settled
    ? paint('green', `settled at position ${head}`)
    : paint('yellow', `applied up to position ${applied} of ${head}`);
  const remarks = [
    ...holdUps(status).map((line) => paint('yellow', line)),
    ...failures.map(({ subject, error }) => paint('red', `${subject} failed: ${error}`)),
  ];
  return [
    ...align([
      ['Server', url],
      ['Token', describeCaller(caller)],
      ['Changes', progress],
    ]),
    '',
    ...table(consumers, {
      CONSUMER: ({ name }) => name,
      LAG: ({ lag }) => `${lag}`,
      TASKS: ({ tasks }) => `${tasks}`,
      PARKED: ({ parked }) => `${parked}`,
    }),
    ...(remarks.length > 0 ? ['', ...remarks] : []),
  ];
}
