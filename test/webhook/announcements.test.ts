import { expect, it } from '@jest/globals';
import { incidentFeed } from '../../src/integrations/webhook/feeds.js';
import { NotDelivered } from '../../src/integrations/webhook/post.js';
import { announce } from '../../streams/announcements.js';
import { afterTest } from '../api/support.js';
import { eventually } from '../support/cli.js';

const incident = (number, severity = 'HIGH') => ({ incident_id: number, number, seq: 10 * number, severity });

/** The journal ends at entry 10, so the first incident is old. `statusOf` says how the receiver answers. */
function announcing(incidents, statusOf = () => 200) {
  const saved = new Map();
  const seen = { sent: [], problems: [], cursor: () => saved.get('cursor/webhook-incidents')?.state.cursor };
  const feed = incidentFeed({ incidents: ({ after }) => incidents.slice(after) }, undefined, {
    leastSeverity: 'MEDIUM',
    withDenials: true,
  });
  const subscription = announce(feed, {
    journal: {
      head: async () => ({ seq: 10 }),
      loadSnapshot: async (name) => saved.get(name),
      saveSnapshot: async (name, snapshot) => saved.set(name, snapshot),
    },
    async post({ data: { number } }) {
      const status = statusOf(number, seen.sent.push(number));
      if (status !== 200) throw new NotDelivered(`Status ${status}.`, status);
    },
    onOutcome: () => undefined,
    onProblem: (message) => seen.problems.push(message),
    everyMs: 1,
    afterFailure: { baseMs: 1, capMs: 1 },
  }).subscribe();
  afterTest(() => subscription.unsubscribe());
  return seen;
}

it('passes over incidents that are older than the webhook, or not severe enough', async () => {
  const seen = announcing([incident(1), incident(2, 'LOW'), incident(3, 'MEDIUM'), incident(4, 'LOW')]);
  await eventually(() => expect(seen.cursor()).toBe(4));
  expect(seen.sent).toEqual([3]);
});

it.each([503, 429, 404, 401, 302])(
  'keeps its place through any number of %d replies, and says so once',
  async (status) => {
    const seen = announcing([incident(1), incident(2), incident(3)], (_, tries) => (tries <= 20 ? status : 200));
    await eventually(() => expect(seen.cursor()).toBe(3));
    expect(seen.sent).toEqual([...Array(21).fill(2), 3]);
    expect(seen.problems).toEqual([`News of incidents is waiting to be sent. Status ${status}.`]);
  },
);

it('gives up on a message that the receiver keeps calling bad, so that the next can go', async () => {
  const seen = announcing([incident(1), incident(2), incident(3)], (number) => (number === 2 ? 400 : 200));
  await eventually(() => expect(seen.cursor()).toBe(3));
  expect(seen.sent).toEqual([...Array(8).fill(2), 3]);
  expect(seen.problems.at(-1)).toBe('msg_2 was given up after 8 tries. Status 400.');
});
