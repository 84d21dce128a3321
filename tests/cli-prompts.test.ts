import { describe, expect, test } from 'vitest';
import { HAS_PTY, onTerminal } from './fixtures/cli-terminal.ts';
import { pathOf, useOutfall } from './fixtures/outfall.ts';

describe.skipIf(!HAS_PTY)('on a terminal, which takes python3', () => {
  const outfall = useOutfall();
  const keysOf = async (uri) => (await outfall.get(uri, '/secrets')).items.map(({ key }) => key);

  test('a value is asked for without echo, and can be corrected while it is typed', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const terminal = onTerminal(outfall, ['secret', 'set', db, 'API_KEY']);
    await terminal.answer('API_KEY (hidden)', 'hunter2 éX\x7f\r');

    const { status, raw } = await terminal.ended();
    expect(status).toBe(0);
    expect(raw).not.toContain('hunter2');
    expect((await outfall.pod(db)).env.API_KEY).toBe('hunter2 é');
  });

  test.each([
    ['a paste of several lines', '-----BEGIN KEY-----\rhunter2\r', 'several lines'],
    ['a paste whose last line is unfinished', '-----BEGIN KEY-----\rhunter2', 'several lines'],
    ['Ctrl-C', 'hunter2\x03', 'Cancelled'],
    ['Ctrl-D', '\x04', 'Cancelled'],
  ])('%s saves nothing', async (_, keys, message) => {
    const org = await outfall.organization();
    const terminal = onTerminal(outfall, ['secret', 'set', org, 'API_KEY']);
    await terminal.answer('(hidden)', keys);

    const { status, screen } = await terminal.ended();
    expect({ status, keys: await keysOf(org) }).toEqual({ status: 1, keys: [] });
    expect(screen).toContain(message);
    expect(screen).not.toContain('hunter2');
  });

  test('backend add asks for the provider and what it needs, and shows the plan before it saves', async () => {
    const db = `${await outfall.organization('orders')}:orders`;
    const terminal = onTerminal(outfall, ['backend', 'add', db]);
    await terminal.answer('Provider:', 'splunk\r');
    await terminal.answer('Provider:', '2\r');
    await terminal.answer('Region [us1]:', 'EU\r');
    await terminal.answer('API key (hidden):', '\r');
    await terminal.answer('API key (hidden):', 'dd0123456789\r');
    await terminal.answer('Save? [y/N]:', 'y\r');

    const { status, screen } = await terminal.ended();
    expect(status).toBe(0);
    expect(screen).toMatch(/delta metrics.*will receive the pods' logs.*Backends added +DATADOG.*Save\?/s);
    expect(screen).not.toContain('dd0123456789');
    const { collector } = await outfall.pod(db);
    expect(collector).toContain('dd0123456789');
    expect(collector).toContain('https://otlp.datadoghq.eu');
  });

  test('what was approved is not saved if the scope changes while the question is open', async () => {
    const org = await outfall.organization();
    await outfall.save(org, { A: '1' });
    const terminal = onTerminal(outfall, ['secret', 'delete', org, 'A']);
    await terminal.answer('Delete? [y/N]:', '');
    await outfall.save(org, { A: '2' });
    await terminal.answer('', 'y\r');

    expect(await terminal.ended()).toMatchObject({
      status: 1,
      screen: expect.stringContaining('has changed'),
    });
    expect(await keysOf(org)).toEqual(['A']);
  });

  test.each([
    ['y', 1, 200],
    ['orders', 0, 404],
  ])('a deletion that is answered with %s ends with status %i', async (answer, status, afterwards) => {
    const db = `${await outfall.organization('orders')}:orders`;
    const terminal = onTerminal(outfall, ['db', 'delete', db]);
    await terminal.answer('Type orders to delete it:', `${answer}\r`);

    expect(await terminal.ended()).toMatchObject({
      status,
      screen: expect.stringContaining('cannot be undone'),
    });
    expect((await outfall.request('GET', pathOf(db))).status).toBe(afterwards);
  });

  test('colour appears on a terminal, unless NO_COLOR is set, and never in a pipe', async () => {
    const args = ['db', 'list', await outfall.organization('orders')];
    expect((await onTerminal(outfall, args).ended()).raw).toContain('\x1b[32mrunning');
    expect((await onTerminal(outfall, args, { NO_COLOR: '1' }).ended()).raw).not.toContain('\x1b');
    expect((await outfall.cli(args, { env: { TERM: 'xterm-256color' } })).stdout).not.toContain('\x1b');
  });
});
