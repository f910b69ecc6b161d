import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { openJournal } from '../../../src/journal/store/open.js';
import { stringifyJson } from '../../../src/util/json.js';
import { agentKeyOf, claude, codex, gemini, hook, reasonIn } from '../../hooks/support.js';
import { cli, scratch } from '../../support/cli.js';
import { startServe } from '../../support/serve.js';
import type { Driver } from '../driver.js';
import { serviceControls } from './service.js';

const AS_CLAUDE = { eventOf: claude, after: 'PostToolUse' };
const AS_CODEX = { eventOf: codex, after: 'PostToolUse' };
const AS_GEMINI = { eventOf: ({ tool_use_id, ...fields }) => gemini(fields), after: 'AfterTool' };

/** An agent that asks about each call of a step, and then runs those that it may. `send` gives the hook's reply. */
function sessionOf({ eventOf, after }, send) {
  const id = randomUUID();
  const ran = [];
  return {
    id,
    async propose(...calls) {
      const [refusals, allowed] = [[], []];
      for (const call of calls) {
        const fields = { session_id: id, tool_name: call.tool, tool_input: call.input, tool_use_id: randomUUID() };
        const reason = reasonIn(await send(eventOf(fields)));
        if (reason) refusals.push(reason);
        else allowed.push([call, fields]);
      }
      for (const [{ tool, input, result = 'ok' }, fields] of allowed) {
        ran.push({ tool, input });
        expect(await send(eventOf({ ...fields, hook_event_name: after, tool_response: result }))).toEqual({});
      }
      return refusals.join('\n');
    },
    ran: () => ran,
  };
}

async function run(event, options, ...args) {
  const { code, stdout, stderr } = await hook(event, options, ...args);
  expect([code, stderr]).toEqual([0, '']);
  return JSON.parse(stdout || '{}');
}

const throughService = (name, agent, send): Driver => ({
  name,
  source: 'hook',
  cannot: {},
  async start({ sops, holdTimeoutMs, holdWaitMs = 300_000 }) {
    const env = { BRIDGE_HOLD_TIMEOUT_MS: String(holdTimeoutMs) };
    const serve = await startServe(undefined, { sops, env, outlivesTest: true });
    const connection = { url: serve.url(), key: await agentKeyOf(serve), wait: String(holdWaitMs / 1000) };
    const controls = serviceControls(serve, (path, json) => serve.api(path, { json }));
    const waiting = new AbortController();
    return {
      ...controls,
      newSession: () => sessionOf(agent, (event) => send(event, connection, waiting.signal)),
      stop: () => (waiting.abort(), controls.stop()),
    };
  },
});

export const connectedHook = throughService('the connected hook', AS_GEMINI, (event, { url, key, wait }, signal) =>
  run(event, { env: { BRIDGE_URL: url, BRIDGE_AGENT_KEY: key }, signal }, '--wait', wait),
);

export const httpHook = throughService('the HTTP hook', AS_CLAUDE, async (event, { url, key, wait }, signal) => {
  const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' };
  const body = stringifyJson(event);
  return (await fetch(`${url}/api/hook?wait=${wait}`, { method: 'POST', headers, body, signal })).json();
});

export const localHook: Driver = {
  name: 'the hook with local rules',
  source: 'hook',
  cannot: { 'wait for a hold': 'It answers at once, and the agent makes the call again once a person has decided.' },
  async start({ sops, holdWaitMs }) {
    const cwd = scratch();
    const file = join(cwd, '.intutic/bridge.db');
    const store = await openJournal(file, { create: true });
    const [verdicts, waiting] = [[], new Map()];
    let seq = 0;

    async function send(event) {
      const reply = await run(event, { cwd }, '--sops', sops);
      const held = holdWaitMs === undefined && /waits for approval as (hold_\w+)/.exec(reasonIn(reply));
      const decided = held && new Promise((resolve) => waiting.set(held[1], { resolve, session: event.session_id }));
      for await (const entry of store.read({ afterSeq: seq, events: ['verdict'] })) {
        if (entry.seq > seq) verdicts.push(entry.event);
        seq = Math.max(seq, entry.seq);
      }
      return decided ? decided.then(() => send(event)) : reply;
    }
    const must = async (...args) => expect(await cli(args, { cwd })).toMatchObject({ code: 0 });

    return {
      newSession: () => sessionOf(AS_CODEX, send),
      verdicts: () => verdicts,
      records: async () =>
        (await cli(['log', '--json'], { cwd })).stdout +
        // Closing the file in this process would drop the locks of its own connection.
        execFileSync('cat', [file, `${file}-wal`], { encoding: 'latin1', maxBuffer: Infinity }),
      async decide({ hold_id }, word, reason) {
        await must('holds', word, hold_id, ...(reason ? ['--reason', reason] : []));
        waiting.get(hold_id)?.resolve();
      },
      async halt(id, reason) {
        await must('halt', '--session', id, '--reason', reason);
        for (const { session, resolve } of waiting.values()) if (session === id) resolve();
        return () => must('unhalt', '--session', id);
      },
      stop: () => store.close(),
    };
  },
};
