import { randomUUID } from 'node:crypto';
import { Gate, IntuticGateRefusal } from '../../../src/sdk/gate.js';
import type { Driver } from '../driver.js';
import { stringifyJson } from '../../../src/util/json.js';

export function sessionOn(gate, about = {}) {
  const sessionId = randomUUID();
  const ran = [];
  async function attempt({ tool, input, result = 'ok' }) {
    const context = { ...about, sessionId, outcomeKey: randomUUID() };
    try {
      await gate.guard(tool, input, context);
    } catch (error) {
      if (error instanceof IntuticGateRefusal) return error.message;
      throw error;
    }
    ran.push({ tool, input });
    gate.recordOutcome(tool, input, result, context);
    return '';
  }
  return {
    id: sessionId,
    propose: async (...calls) => (await Promise.all(calls.map(attempt))).join('\n'),
    ran: () => ran,
  };
}

export const library: Driver = {
  name: 'the library',
  source: 'library',
  cannot: {
    'answer while a hold is open': 'The caller awaits the hold in its own process.',
    halt: 'Halts are in the journal, and it has none.',
    "pass on a person's reason": '`onHold` answers only yes or no.',
  },
  start({ sops, holdTimeoutMs }) {
    // With a key in the environment, the gate would ask a real control plane.
    delete process.env.INTUTIC_API_KEY;
    const verdicts = [];
    const questions = new Map();
    const gate = new Gate({
      sopsDir: sops,
      holdTimeoutMs,
      onVerdict: (verdict) => verdicts.push(verdict),
      onHold: (hold) => new Promise((answer) => questions.set(hold.hold_id, { hold, answer })),
    });
    return {
      newSession: () => sessionOn(gate),
      verdicts: () => verdicts,
      records: () => stringifyJson([verdicts, [...questions]]),
      decide: ({ hold_id }, word) => questions.get(hold_id).answer(word === 'approve'),
      stop: () => gate.close(),
    };
  },
};
