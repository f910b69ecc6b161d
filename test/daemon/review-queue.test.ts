import { expect, it } from '@jest/globals';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { logsCodes, publish } from '../support/holds.js';
import { governed, ran, reaches, standIn } from '../support/world.js';

it("carries out the review queue's decisions after a SIGKILL, and an approved call still faces the hook gate", async () => {
  const controlPlane = await standIn();
  const { simulator, daemon } = await governed('new-turn', { local: false, env: controlPlane.env });
  const sessions = ['docs', 'shop', 'blog'].map((site) => simulator.run(oneByOne(publish(site))));
  await eventually(() => expect(controlPlane.queue).toHaveLength(3));
  await daemon.stop('SIGKILL');

  controlPlane.hookGate = ({ toolInput }) => ({ allowed: toolInput.site !== 'blog', reason: 'No blogs.' });
  for (const entry of controlPlane.queue)
    entry.status = entry.hold.context.input.site === 'shop' ? 'REJECTED' : 'APPROVED';
  const next = await daemon.restart();
  await Promise.all(sessions.map((session) => reaches(session, 'done')));

  expect(sessions.map(ran)).toEqual([['publish_site'], [], []]);
  for (const [index, code] of ['HOLD_APPROVED', 'HOLD_DENIED', 'HOOK_GATE'].entries()) {
    await logsCodes(next, sessions[index], [code]);
  }
  expect(next.verdicts().find(({ decision }) => decision === 'allow')).toMatchObject({
    approver: { via: 'review_queue' },
    reason: expect.stringMatching(/entry dec_\d/),
  });
  expect(controlPlane.queue).toHaveLength(3);
});
