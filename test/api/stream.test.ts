import { expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { verdict, verdicts } from '../journal/store/support.js';
import { cli, eventually, jsonLines, startCli } from '../support/cli.js';
import { governed, reaches } from '../support/world.js';
import { afterTest, append, readStream, showsMetrics } from './support.js';

const commands = (events) => events.map(({ input }) => input.command);

it('streams each verdict as the log has it, filtered, and resumes from any id', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const [all, denied, others] = await Promise.all(
    ['', '?decision=deny&tool=mcp__ops__shell', '?agent=nobody'].map((query) => readStream(daemon, query)),
  );
  expect(all.response.headers['content-type']).toMatch(/^text\/event-stream/);
  await reaches(simulator.run(oneByOne(shell('ls'), shell('rm -rf /srv'), shell('df'))), 'done');

  await eventually(() => expect(commands(all.events)).toEqual(['ls', 'rm -rf /srv', 'df']));
  const { data } = (await daemon.api('/log')).body;
  expect(all.events).toEqual(data.reverse().map(({ seq, ...event }) => ({ id: seq, ...event })));
  expect([denied.events, others.events]).toEqual([[all.events[1]], []]);

  const resumed = await readStream(daemon, '?after=0', { headers: { 'last-event-id': String(all.ids()[0]) } });
  await append(daemon.store, [verdict({ input: { command: 'from another process' } })]);
  await eventually(() => expect(commands(resumed.events)).toEqual(['rm -rf /srv', 'df', 'from another process']));

  expect(await daemon.api('/verdicts?after=9999')).toMatchObject({
    status: 409,
    body: { error: { type: 'unknown_position' } },
  });
  expect((await daemon.api('/verdicts?decision=denied')).body.error.message).toMatch(/^decision: .*"deny"/);
  expect((await daemon.api('/verdicts?sesion=1')).body.error.message).toContain('"sesion"');
});

it('streams the other kinds of event to a reader that asks for them, live and from the past', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const [plain, all] = [await readStream(daemon), await readStream(daemon, '?events=all')];
  const tail = startCli(['tail', '--events', 'halt,key_created'], { env: daemon.env });
  afterTest(() => tail.child.kill('SIGKILL'));
  await showsMetrics(daemon, { bridge_stream_readers: 3 });
  await reaches(simulator.run(oneByOne(shell('ls'))), 'done');
  for (const command of ['keys create siem --role read', 'halt']) await cli(command.split(' '), { env: daemon.env });

  const kinds = (events) => events.map(({ event }) => event);
  const past = await readStream(daemon, '?events=verdict,halt&after=0');
  await eventually(() => {
    expect([kinds(past.events), kinds(jsonLines(tail.stdout))]).toEqual([
      ['verdict', 'halt'],
      ['key_created', 'halt'],
    ]);
    expect(kinds(all.events)).toEqual(expect.arrayContaining(['verdict', 'intent', 'key_created', 'halt']));
  });
  expect(all.ids()).toEqual(all.ids().map((_, at) => all.ids()[0] + at));
  expect(kinds(plain.events)).toEqual(['verdict']);
  expect((await daemon.api('/verdicts?events=halts')).body.error.message).toContain('Give "all", or some of');
});

it('drops a reader that has stopped reading, which can then resume with nothing lost', async () => {
  const { daemon } = await governed('new-turn');
  const [slow, quick] = [await readStream(daemon), await readStream(daemon)];
  slow.response.pause();
  const large = verdicts(8).map((one) => ({ ...one, input: { command: 'x'.repeat(2 ** 18) } }));
  for (let round = 1; round <= 12; round++) {
    await append(daemon.store, large);
    await eventually(() => expect(quick.events.length).toBe(8 * round));
  }
  await showsMetrics(daemon, { bridge_stream_readers: 1, bridge_stream_readers_dropped_total: 1 });

  slow.response.resume();
  await eventually(() => expect(slow.closed).toBe(true));
  const rest = await readStream(daemon, `?after=${slow.ids().at(-1) ?? 0}`);
  await eventually(() => expect([...slow.ids(), ...rest.ids()]).toEqual(quick.ids()));
});

it('tails across a SIGKILL and a new port, with no verdict missed or repeated', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const tail = (args, env) => {
    const running = startCli(['tail', ...args], { env: { ...daemon.env, ...env } });
    afterTest(() => running.child.kill('SIGKILL'));
    return running;
  };
  const [json, coloured] = [tail(['--json']), tail(['--decision', 'deny'], { FORCE_COLOR: '1' })];
  await showsMetrics(daemon, { bridge_stream_readers: 2 });
  await reaches(simulator.run(oneByOne(shell('ls'))), 'done');
  await eventually(() => expect(commands(jsonLines(json.stdout))).toEqual(['ls']));

  await daemon.stop('SIGKILL');
  await append(daemon.store, [verdict({ tool: 'sh\u001b[2Jell', input: { command: 'meanwhile' }, decision: 'deny' })]);
  await daemon.restart();
  await reaches(simulator.run(oneByOne(shell('rm -rf /srv'))), 'done');

  await eventually(() => expect(commands(jsonLines(json.stdout))).toEqual(['ls', 'meanwhile', 'rm -rf /srv']));
  expect(json.stderr).toMatch(/^The stream broke off.*\nReconnected.*\n$/);
  await eventually(() =>
    expect(coloured.stdout.trimEnd().split('\n')).toEqual([
      expect.stringContaining('ops/sh\\u001b[2Jell'),
      expect.stringContaining('\u001b[31mDENY'),
    ]),
  );
});
