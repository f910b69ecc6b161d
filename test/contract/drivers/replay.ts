import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { localGatekeeper } from '../../../src/core/gatekeeper.js';
import { compilePolicy } from '../../../src/policy/compile.js';
import { loadSopsOrThrow } from '../../../src/policy/sop-folder.js';
import { readRecordings } from '../../../src/tools/recordings/read.js';
import { replay as replayed } from '../../../streams/replay.js';
import { scratch } from '../../support/cli.js';
import { created, message, request, response, wireCall } from '../../support/wire.js';
import type { Driver } from '../driver.js';
import { stringifyJson } from '../../../src/util/json.js';

/** Each step lengthens a recording, which is then replayed from its start. A call "runs" if replay allows it. */
function sessionOn(gate, eventsBySession) {
  const id = randomUUID();
  const recording = [];
  const ran = [];
  const record = (...events) =>
    events.forEach((event) => {
      const created_at = new Date(Date.UTC(2026, 0, 1, 0, 0, recording.length)).toISOString();
      recording.push({
        session_id: id,
        turn_id: 'turn',
        event: { id: randomUUID(), thread_id: 'main', created_at, ...event },
      });
    });
  record(created());

  return {
    id,
    async propose(...calls) {
      const [messageId, ...ids] = [null, ...calls].map(() => randomUUID());
      const tool_calls = calls.map(({ tool, input, arguments: text }, place) =>
        wireCall(ids[place], text ?? JSON.stringify(input), { type: 'mcp', name: tool, server_name: 'ops' }),
      );
      record({ ...message(messageId, []), tool_calls }, request(messageId, ids));

      const file = join(scratch({ recording: recording.map((line) => JSON.stringify(line)).join('\n') }), 'recording');
      const events = [];
      for await (const { event } of replayed(
        readRecordings([file], () => undefined),
        gate,
      ))
        events.push(event);
      eventsBySession.set(id, events);

      const verdicts = ids.map((callId) => events.find(({ tool_call_id }) => tool_call_id === callId));
      for (const [place, { tool, input, result }] of calls.entries()) {
        const isAllowed = verdicts[place].decision === 'allow';
        if (isAllowed) ran.push({ tool, input });
        record(response(ids[place], result));
      }
      return verdicts.map(({ reason }) => reason).join('\n');
    },
    ran: () => ran,
  };
}

export const replay: Driver = {
  name: 'replay',
  source: 'replay',
  cannot: {
    'end a hold': 'Nobody can be asked about a recording, and its time stands still.',
    'answer while a hold is open': 'It has no client.',
    halt: 'It reads no journal.',
    'run a long number': 'TrueForge rounds it.',
    "pass on a person's reason": 'It ends no hold.',
  },
  start({ sops }) {
    const gate = localGatekeeper(compilePolicy({ local: loadSopsOrThrow(sops), baseline: true }));
    const eventsBySession = new Map();
    const events = () => [...eventsBySession.values()].flat();
    return {
      newSession: () => sessionOn(gate, eventsBySession),
      verdicts: () => events().filter(({ event }) => event === 'verdict'),
      records: () => stringifyJson(events()),
      stop: () => undefined,
    };
  },
};
