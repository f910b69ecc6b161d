import { randomUUID } from 'node:crypto';
import { post } from '../../models/clients.js';
import { startProxy } from '../../support/proxy.js';
import type { Driver } from '../driver.js';
import { serviceControls } from './service.js';

function sessionOn(proxy) {
  const id = randomUUID();
  const messages = [];
  const ran = [];
  return {
    id,
    async propose(...calls) {
      // Asked again after a refusal, the model gives up and repeats what it was told.
      proxy.upstream.play(({ body }) =>
        body.messages.at(-1).role === 'user'
          ? { calls: calls.map(({ tool, input, arguments: text }) => ({ name: tool, input: text ?? input })) }
          : { text: JSON.stringify(body.messages.slice(messages.length)) },
      );
      messages.push({ role: 'user', content: 'Go ahead.' });
      const { choices, error } = await (
        await post(proxy, 'chat', { messages }, { headers: { 'x-session-id': id } })
      ).json();
      if (error) return error.message;

      const [{ message }] = choices;
      messages.push(message);
      for (const [place, call] of (message.tool_calls ?? []).entries()) {
        ran.push({ tool: call.function.name, input: JSON.parse(call.function.arguments) });
        messages.push({ role: 'tool', tool_call_id: call.id, content: calls[place].result ?? 'ok' });
      }
      return message.content ?? '';
    },
    ran: () => ran,
  };
}

export const proxy: Driver = {
  name: 'the model proxy',
  source: 'proxy',
  cannot: { 'run part of a step': "A model's answer reaches the client whole or not at all." },
  async start({ sops, holdTimeoutMs, holdWaitMs = holdTimeoutMs + 60_000 }) {
    const running = await startProxy({
      sops,
      env: { BRIDGE_HOLD_TIMEOUT_MS: String(holdTimeoutMs), BRIDGE_PROXY_HOLD_WAIT_MS: String(holdWaitMs) },
    });
    return { ...serviceControls(running, running.api), newSession: () => sessionOn(running) };
  },
};
