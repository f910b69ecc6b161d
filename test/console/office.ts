import { expect } from '@jest/globals';
import { startServe } from '../support/serve.js';

const file = (...lines) => ['---', ...lines, '---', ''].join('\n');

export const RULES = {
  'no-rm.md': file(String.raw`title: BLOCK:^shell$ WHERE rm\s+-rf:Delete files one by one.`),
  'no-rm-notes.md': file('title: WARN:^shell$ WHERE sudo:It runs as root.'),
  'publish.md': file('review_before: publish_site'),
  'big-refunds.md': file('review_before: refund', 'when: input.amount > 5000', 'approvers: finance', 'approvals: 2'),
  'support.md': file('deny_tools: export_customers, close_account', 'roles: support', 'when: user != "root"'),
  'daily-cap.md': file('max_sum: payout.amount <= 2000', 'per: input.customer', 'window: 24h'),
};

/** `serve` with no TrueForge. `decide` puts a call to it as an agent would, and `keyOf` makes a person's key. */
export async function startOffice(options = {}) {
  const serve = await startServe(undefined, { rules: RULES, ...options });
  const newKey = async (...args) => (await serve.cli('keys', 'create', ...args)).stdout.trim();
  const agentKey = await newKey('fleet', '--role', 'agent');
  return Object.assign(serve, {
    newKey,
    keyOf: (name, group) => newKey(name, '--role', 'approve', '--group', group),
    report: async (outcome) => (await serve.api('/outcome', { key: agentKey, json: outcome })).body,
    async decide(tool, input = {}, more = {}) {
      const { status, body } = await serve.api('/decide', { key: agentKey, json: { tool, input, ...more } });
      expect(status).toBe(200);
      return body;
    },
  });
}

export const main = (page) => page.getByRole('main');
export const table = (page, name) => page.getByRole('table', { name, exact: true });
export const rowsOf = (page, name) => table(page, name).locator('tbody tr');
