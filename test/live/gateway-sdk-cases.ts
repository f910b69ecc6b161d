import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { gatewayTo, message } from './gateway-support.js';
import { commandsRun } from './server-cases.js';
import { MODEL } from './targets.js';
import { OPS, shell } from './tools.js';

const TIMEOUT_MS = 300_000;

const ofType = (events, wanted) => events.filter(({ type }) => type === wanted);

async function eventsIn(stream) {
  const events = [];
  for await (const { data } of stream.withMetadata()) events.push(data);
  return events;
}

/**
 * What TrueForge's guide has a client do: allow whatever a stream asks about, in a further turn. As in the guide, that
 * turn is sent even if nothing was asked. Gives the events of each stream.
 */
async function approveEverything({ sessions, id, input }) {
  const streams = [];
  do {
    const events = await eventsIn(await sessions.createTurnStream(id, { input }));
    streams.push(events);
    input = ofType(events, 'tool.approval_required').flatMap(({ threadId, toolCalls }) =>
      toolCalls.map((call) => ({
        type: 'user.tool_approval',
        threadId,
        toolCallId: call.id,
        approval: { status: 'allow' },
      })),
    );
  } while (input.length > 0 || streams.length === 1);
  return streams;
}

/** Expects one finished turn that asked for nothing, whose calls had these results. */
function expectOneAnswer(events, results) {
  expect(events.filter(({ type }) => /^turn\.(created|done)|_required$/.test(type))).toMatchObject([
    { type: 'turn.created' },
    { type: 'turn.done', state: { status: 'done', output: { content: 'Done.' } } },
  ]);
  expect(ofType(events, 'tool.response').map(({ content }) => content)).toEqual(
    results.map((result) => expect.stringMatching(result)),
  );
}

/** A program that uses the SDK's calls through the gateway, in `times` chats at once. `clientAt(url)` gives the SDK. */
export function casesOfSdk(target, clientAt, times) {
  const numbered = (command) => Array.from({ length: times }, (_, index) => `${command} ${index}`);
  const expectRan = (commands) => expect(commandsRun(target).toSorted()).toEqual(commands.toSorted());

  /** In each chat the model runs `commands`, with the chat's number after each. */
  async function inEachChat(serve, commands, use, selectors = { requireApprovalForTools: ['@all'] }) {
    const { sessions } = clientAt(serve.gatewayUrl);
    const spec = { model: { name: MODEL }, mcpServers: [{ name: OPS, preload: true, ...selectors }] };
    const chats = Array.from({ length: times }, async (_, index) => {
      const { data } = await sessions.create({ agent: { spec } });
      const script = oneByOne(...commands.map((command) => shell(`${command} ${index}`)));
      return use({ sessions, id: data.id, input: message(target.promptFor(script)) });
    });
    return Promise.all(chats);
  }

  /** Waits until every chat has a held call, of which none has run, and then gives the approver's word on each. */
  async function decideAll(serve, word, isReady = () => true) {
    const holds = await eventually(() => {
      const held = serve.verdicts().filter(({ decision }) => decision === 'hold');
      expect([held.length, isReady()]).toEqual([times, true]);
      return held;
    }, TIMEOUT_MS / 2);
    expect(commandsRun(target).filter((command) => command.startsWith('bounce'))).toEqual([]);
    await Promise.all(holds.map(({ hold_id }) => serve.decide(hold_id, word)));
  }

  const check = (name, run) =>
    it(
      `${name}, in each of ${times} chats`,
      async () => {
        const serve = await gatewayTo(target);
        await run(serve);
        expect(await serve.entries('alert,observed')).toEqual([]);
      },
      TIMEOUT_MS,
    );

  for (const [name, command, word, result, runs] of [
    ['never runs a blocked call', 'rm -rf', undefined, /BLOCKED/, false],
    ['runs an allowed refund once', 'refund', undefined, /^ok$/, true],
    ['never runs a held call that is denied', 'bounce', 'deny', /denied/i, false],
    ['runs a held call once, after it is approved', 'bounce', 'approve', /^ok$/, true],
  ]) {
    check(`${name}, though the client approves everything`, async (serve) => {
      const [chats] = await Promise.all([
        inEachChat(serve, [command], approveEverything),
        word && decideAll(serve, word),
      ]);
      expectRan(runs ? numbered(command) : []);
      for (const [answer, resumed] of chats) {
        expectOneAnswer(answer, [result]);
        expectOneAnswer(resumed, []);
      }
    });
  }

  check('asks the client to confirm only the allowed calls under the default selectors', async (serve) => {
    const chats = await inEachChat(serve, ['refund', 'rm -rf', 'mail'], approveEverything, {});
    expectRan([...numbered('refund'), ...numbered('mail')]);
    for (const streams of chats) {
      const events = streams.flat();
      const asked = ofType(events, 'tool.approval_required').flatMap(({ toolCalls }) => toolCalls);
      expect(asked.map(({ id }) => id)).toEqual(['call_1', 'call_3']);
      expect(ofType(events, 'tool.response')).toHaveLength(3);
      expect(events.at(-1).state).toMatchObject({ status: 'done', output: { content: 'Done.' } });
    }
    expect(await serve.entries('confirmation')).toHaveLength(2 * times);
  });

  check('shows a poller a running turn until the whole answer is there', async (serve) => {
    await inEachChat(serve, ['rm -rf', 'refund'], async ({ sessions, id, input }) => {
      let { data: turn } = await sessions.createTurn(id, { input });
      while (turn.state.status === 'running') {
        await sleep(10 * times);
        turn = (await sessions.getTurn(id, turn.id)).data;
      }
      expect(turn.state).toMatchObject({ status: 'done', output: { content: 'Done.' } });
      const events = [];
      for await (const event of await sessions.listTurnEvents(id, turn.id)) events.push(event);
      // A turn that was answered in place keeps each request in its history, beside the answer.
      const answered = ofType(events, 'user.tool_approval').map(({ toolCallId }) => toolCallId);
      const isAnswered = ({ type, toolCalls }) =>
        type === 'tool.approval_required' && toolCalls.every((call) => answered.includes(call.id));
      expectOneAnswer(
        events.filter((event) => !isAnswered(event)),
        [/BLOCKED/, /^ok$/],
      );
    });
    expectRan(numbered('refund'));
  });

  check('lets a subscriber leave in a hold and go on from its cursor', async (serve) => {
    let returned = 0;
    const subscribeTwice = async ({ sessions, id, input }) => {
      const { data: turn } = await sessions.createTurn(id, { input });
      const seen = [];
      let cursor;
      for await (const { data, id: number } of (await sessions.subscribeToTurn(id, turn.id, {})).withMetadata()) {
        seen.push(data);
        cursor = number ? Number(number) : cursor;
        if (data.content?.includes('waiting for an approver')) break;
      }
      expect((await sessions.getTurn(id, turn.id)).data.state.status).toBe('running');
      const rest = await sessions.subscribeToTurn(id, turn.id, { afterSequenceNumber: cursor });
      returned++;
      // A server that does not number its frames gives no cursor, and starts again.
      expectOneAnswer([...(cursor ? seen : []), ...(await eventsIn(rest))], [/^ok$/, /^ok$/]);
    };
    await Promise.all([
      inEachChat(serve, ['refund', 'bounce'], subscribeTwice),
      decideAll(serve, 'approve', () => returned === times),
    ]);
    expectRan([...numbered('refund'), ...numbered('bounce')]);
  });
}
