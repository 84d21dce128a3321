import { expect, test } from 'vitest';
import { render } from '../terminal/text.ts';
import { eventLines, whyLines } from './explanations.ts';

const time = '2027-01-04T10:00:00.123Z';
const uri = 'pxt://acme:orders';
const command = {
  position: 7,
  type: 'outfall.restart.requested.v1',
  subject: uri,
  actor: 'ci',
  time,
  data: {},
};
const detail = {
  causes: [command],
  laterCauses: [
    { position: 9, time, actor: 'operator', reason: 'Tidy\n\u001b[2J' },
    { position: 10, time, actor: 'ci' },
  ],
};

test.each([
  ['show', eventLines, { event: { ...command, hash: 'h' }, effects: [] }],
  ['why', whyLines, { uri, revision: null, keys: [] }],
])('%s names the later causes after the full ones, a line each', (_, linesOf, rest) => {
  const shown = (causes) => linesOf({ ...rest, ...causes }).map((line) => render(line));

  expect(shown(detail)).toEqual([
    ...shown({ ...detail, laterCauses: [] }),
    '',
    'Later causes, which "outfall show POSITION" prints in full',
    '9   2027-01-04T10:00:00Z  operator  Tidy\\n\\u001b[2J',
    '10  2027-01-04T10:00:00Z  ci',
  ]);
});
