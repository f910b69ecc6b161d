import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { eventually, scratch } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import type { Ability, Driver } from './driver.js';
import { parseJson } from '../../src/util/json.js';

const sop = (rules) => `---\n${rules}\n---\n`;
const rules = {
  ...RULES,
  'counts.md': sop('max_calls: refund <= 2, publish_site <= 2'),
  'order.md': sop('requires_before: action:run_tests[ok] -> action:deploy'),
  'review-payouts.md': sop('review_before: payout'),
  'keep-user.md': sop('deny_tools: ban\nwhen: input.id == 1234567890123456789'),
};

const shell = (command) => ({ tool: 'shell', input: { command } });
const refund = (order) => ({ tool: 'refund', input: { order } });
const publish = (site) => ({ tool: 'publish_site', input: { site } });
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const plainHash = ({ input }) => sha256(JSON.stringify(input));

/** What every adapter must do. */
export function contractOf(driver: Driver) {
  let adapter;
  let sops;

  function useAdapter(holdTimeoutMs, holdWaitMs?) {
    beforeAll(async () => {
      sops = scratch(rules);
      adapter = await driver.start({ sops, holdTimeoutMs, holdWaitMs });
    });
    afterAll(() => adapter.stop());
  }

  const ENDS = ['end a hold', 'wait for a hold'] as const;
  const needing = (...abilities: Ability[]) => (abilities.some((each) => each in driver.cannot) ? () => undefined : it);
  const verdictsOf = ({ id }) => adapter.verdicts().filter(({ session_id }) => session_id === id);

  /** Waits until the session's verdicts have these codes, and gives them. Each must name its adapter. */
  const hasCodes = (session, ...codes) =>
    eventually(() => {
      const verdicts = verdictsOf(session);
      expect(verdicts.map(({ code, source }) => [code, source])).toEqual(codes.map((code) => [code, driver.source]));
      return verdicts;
    });

  /** Proposes a call, and waits until it is held. `ended` is the step. */
  async function hold(session, call, earlierCodes = []) {
    const ended = session.propose(call);
    // A step that is left waiting fails when its adapter stops.
    ended.catch(() => undefined);
    return { ended, verdict: (await hasCodes(session, ...earlierCodes, 'HELD')).at(-1) };
  }

  describe('with time to decide', () => {
    useAdapter(300_000);

    it('runs an allowed call once, and records it with its warnings', async () => {
      const session = adapter.newSession();
      const call = shell('sudo ls');
      await session.propose(call);
      expect(session.ran()).toEqual([call]);
      expect(await hasCodes(session, 'ALLOWED')).toMatchObject([
        { ...call, decision: 'allow', input_hash: plainHash(call), warnings: [{ rule_id: 'note-sudo' }] },
      ]);
    });

    it('does not run a denied call, says why, and carries on', async () => {
      const session = adapter.newSession();
      expect(await session.propose(shell('rm -rf data'))).toContain('Delete files one by one.');
      await session.propose(shell('ls'));
      expect(session.ran()).toEqual([shell('ls')]);
      expect((await hasCodes(session, 'SOP_RULE', 'ALLOWED'))[0]).toMatchObject({ decision: 'deny', rule_id: 'no-rm' });
    });

    it('applies the baseline', async () => {
      const session = adapter.newSession();
      await session.propose(shell('mkfs.ext4 /dev/sda1'));
      expect(session.ran()).toEqual([]);
      expect(await hasCodes(session, 'SOP_RULE')).toMatchObject([{ rule_id: 'baseline-wipe-disk' }]);
    });

    it('runs each of several parallel calls once', async () => {
      const session = adapter.newSession();
      const calls = ['ls', 'pwd', 'ls'].map(shell);
      await session.propose(...calls);
      expect(session.ran()).toEqual(calls);
      expect(await hasCodes(session, 'ALLOWED', 'ALLOWED', 'ALLOWED')).toMatchObject(calls);
    });

    if ('run part of a step' in driver.cannot) {
      it('runs none of a step that has a denied call, and counts none of it', async () => {
        const session = adapter.newSession();
        await session.propose(refund(1), shell('rm -rf data'), refund(2));
        expect(session.ran()).toEqual([]);
        await session.propose(refund(1), refund(2));
        await hasCodes(session, 'ASK_AGAIN', 'SOP_RULE', 'ASK_AGAIN', 'ALLOWED', 'ALLOWED');
      });
    } else {
      it('runs the allowed calls beside a denied one', async () => {
        const session = adapter.newSession();
        await session.propose(shell('ls'), shell('rm -rf data'), shell('pwd'));
        expect(session.ran()).toEqual([shell('ls'), shell('pwd')]);
        await hasCodes(session, 'ALLOWED', 'SOP_RULE', 'ALLOWED');
      });
    }

    it('counts the calls of each session apart', async () => {
      const [session, other] = [adapter.newSession(), adapter.newSession()];
      for (const order of [1, 2, 3]) await session.propose(refund(order));
      await other.propose(refund(4));
      expect([session.ran(), other.ran()]).toEqual([[refund(1), refund(2)], [refund(4)]]);
      await hasCodes(session, 'ALLOWED', 'ALLOWED', 'SOP_RULE');
    });

    it('counts the calls of one step against each other', async () => {
      const session = adapter.newSession();
      await session.propose(refund(1), refund(2), refund(3));
      expect(session.ran()).not.toContainEqual(refund(3));
      const beside = 'run part of a step' in driver.cannot ? 'ASK_AGAIN' : 'ALLOWED';
      await hasCodes(session, beside, beside, 'SOP_RULE');
    });

    needing('report a result')('allows a deploy only once the tests have passed', async () => {
      const session = adapter.newSession();
      const [tests, deploy] = [shell('npm test'), shell('kubectl apply -f app.yaml')];
      await session.propose(deploy);
      await session.propose({ ...tests, result: '{"exit_code":1}' });
      await session.propose(deploy);
      await session.propose({ ...tests, result: '{"exit_code":0}' });
      await session.propose(deploy);
      expect(session.ran()).toEqual([tests, tests, deploy]);
      await hasCodes(session, 'SOP_RULE', 'ALLOWED', 'SOP_RULE', 'ALLOWED', 'ALLOWED');
    });

    it('does not take tests in the same step for passed', async () => {
      const session = adapter.newSession();
      const deploy = shell('kubectl apply -f app.yaml');
      await session.propose(shell('npm test'), deploy);
      expect(session.ran()).not.toContainEqual(deploy);
      await eventually(() => expect(verdictsOf(session)[1]).toMatchObject({ ...deploy, code: 'SOP_RULE' }));
    });

    it('runs a call with its secret, and keeps neither the secret nor a hash to try guesses against', async () => {
      const session = adapter.newSession();
      const login = { tool: 'login', input: { password: 'plum-482913' } };
      const refused = { tool: 'wipe_disk', input: { password: 'pear-771204' } };
      const ordinary = shell('echo no secret');
      for (const call of [login, refused, ordinary]) await session.propose(call);
      expect(session.ran()).toEqual([login, ordinary]);

      const verdicts = await hasCodes(session, 'ALLOWED', 'SOP_RULE', 'ALLOWED');
      expect(verdicts.map(({ masked }) => masked)).toEqual([true, true, undefined]);
      const records = await adapter.records();
      const sought = [login, refused].flatMap((call) => [call.input.password, plainHash(call)]);
      expect([...sought, plainHash(ordinary)].filter((text) => records.includes(text))).toEqual([plainHash(ordinary)]);
    });

    needing('run a long number')('judges, hashes and records a long number digit for digit', async () => {
      const session = adapter.newSession();
      const texts = ['{"id":1234567890123456789}', '{"id":1234567890123456788}'];
      for (const text of texts) await session.propose({ tool: 'ban', input: parseJson(text), arguments: text });
      expect(session.ran()).toHaveLength(1);
      const verdicts = await hasCodes(session, 'SOP_RULE', 'ALLOWED');
      expect(verdicts.map(({ input_hash }) => input_hash)).toEqual(texts.map(sha256));
      const records = await adapter.records();
      for (const text of texts) expect(records).toContain(`"input":${text}`);
    });

    if ('run a long number' in driver.cannot)
      it('denies a whole number that would be rounded on its way to the tool', async () => {
        const session = adapter.newSession();
        const rounded = ['{"id":9007199254740993}', '{"ids":[{"id":-9007199254740993.0}]}'];
        const safe = ['{"id":9007199254740992}', '{"id":"9007199254740993"}', '{"id":0.12345678901234567891}'];
        for (const text of [...rounded, ...safe])
          await session.propose({ tool: 'ban', input: parseJson(text), arguments: text });
        const [{ reason }] = await hasCodes(
          session,
          ...rounded.map(() => 'UNREADABLE_CALL'),
          ...safe.map(() => 'ALLOWED'),
        );
        expect(reason).toContain('Send that number as a string');
        expect(session.ran()).toHaveLength(safe.length);
        expect(await adapter.records()).toContain(`"input":${rounded[0]}`);
      });

    it('holds a call that needs approval', async () => {
      const session = adapter.newSession();
      const { verdict } = await hold(session, publish('docs'));
      expect(verdict).toMatchObject({ ...publish('docs'), decision: 'hold', rule_id: 'review-publish' });
      expect([verdict.hold_id, session.ran()]).toEqual([expect.stringMatching(/^hold_/), []]);
    });

    needing(...ENDS)('runs an approved call once, counts it once, and asks again the next time', async () => {
      const session = adapter.newSession();
      const codes = [];
      for (const times of [1, 2]) {
        const { ended, verdict } = await hold(session, publish('docs'), codes);
        await adapter.decide(verdict, 'approve');
        await ended;
        expect(session.ran()).toEqual(Array(times).fill(publish('docs')));
        codes.push('HELD', 'HOLD_APPROVED');
        const settled = (await hasCodes(session, ...codes)).at(-1);
        expect(settled).toMatchObject({ decision: 'allow', hold_id: verdict.hold_id, settled_by: 'person' });
      }
      await session.propose(publish('docs'));
      await hasCodes(session, ...codes, 'SOP_RULE');
    });

    needing(...ENDS)('runs an approved call with its secret, which the hold does not give away', async () => {
      const session = adapter.newSession();
      const call = { tool: 'publish_site', input: { password: 'lime-305518' } };
      const { ended, verdict } = await hold(session, call);
      const whileHeld = await adapter.records();
      await adapter.decide(verdict, 'approve');
      await ended;
      expect(session.ran()).toEqual([call]);
      await hasCodes(session, 'HELD', 'HOLD_APPROVED');
      const records = whileHeld + (await adapter.records());
      expect([call.input.password, plainHash(call)].filter((text) => records.includes(text))).toEqual([]);
    });

    needing(...ENDS)('does not run or count a call that a person denies', async () => {
      const session = adapter.newSession();
      const codes = [];
      // One more than the limit.
      for (const site of ['docs', 'shop', 'blog']) {
        const { ended, verdict } = await hold(session, publish(site), codes);
        await adapter.decide(verdict, 'deny');
        await ended;
        codes.push('HELD', 'HOLD_DENIED');
        const settled = (await hasCodes(session, ...codes)).at(-1);
        expect(settled).toMatchObject({ decision: 'deny', hold_id: verdict.hold_id, settled_by: 'person' });
      }
      expect(session.ran()).toEqual([]);
    });

    needing(...ENDS)('asks nobody about a call that a person has just denied in that session', async () => {
      const session = adapter.newSession();
      const { ended, verdict } = await hold(session, publish('docs'));
      await adapter.decide(verdict, 'deny');
      await ended;
      await session.propose(publish('docs'));
      expect(session.ran()).toEqual([]);
      await hasCodes(session, 'HELD', 'HOLD_DENIED', 'HOLD_DENIED');
      await hold(adapter.newSession(), publish('docs'));
    });

    needing(...ENDS)('asks again about a denied call once its secret is another', async () => {
      const session = adapter.newSession();
      const withPassword = (password) => ({ tool: 'publish_site', input: { password } });
      const { ended, verdict } = await hold(session, withPassword('kiwi-118230'));
      await adapter.decide(verdict, 'deny');
      await ended;
      await session.propose(withPassword('kiwi-118230'));
      await hold(session, withPassword('kiwi-990417'), ['HELD', 'HOLD_DENIED', 'HOLD_DENIED']);
    });

    needing("pass on a person's reason", 'wait for a hold')(
      'tells the agent why a person denied a call, each time',
      async () => {
        const session = adapter.newSession();
        const { ended, verdict } = await hold(session, publish('docs'));
        await adapter.decide(verdict, 'deny', 'Not before Monday.');
        expect(await ended).toContain('Not before Monday.');
        expect(await session.propose(publish('docs'))).toContain('Not before Monday.');
      },
    );

    needing(...ENDS)('judges an approved call again, by a rule that came while it waited', async () => {
      const session = adapter.newSession();
      const { ended, verdict } = await hold(session, { tool: 'payout', input: { cents: 900 } });
      writeFileSync(join(sops, 'freeze.md'), sop('deny_tools: payout, probe'));
      await eventually(async () => {
        const probing = adapter.newSession();
        await probing.propose({ tool: 'probe', input: {} });
        expect(probing.ran()).toEqual([]);
      });

      await adapter.decide(verdict, 'approve');
      await ended;
      expect(session.ran()).toEqual([]);
      const [, settled] = await hasCodes(session, 'HELD', 'SOP_RULE');
      expect(settled).toMatchObject({ decision: 'deny', hold_id: verdict.hold_id, rule_id: 'freeze.deny_tools' });
    });

    needing('halt', 'wait for a hold')(
      "ends a halted session's hold and stops its calls, until the halt is lifted",
      async () => {
        const [session, other] = [adapter.newSession(), adapter.newSession()];
        const { ended } = await hold(session, publish('docs'));
        const lift = await adapter.halt(session.id, 'Data is leaking.');
        expect(await ended).toContain('Data is leaking.');
        await hasCodes(session, 'HELD', 'HALTED');
        expect(await session.propose(shell('ls'))).toContain('Data is leaking.');
        await other.propose(shell('id'));

        await lift();
        await session.propose(shell('pwd'));
        expect([session.ran(), other.ran()]).toEqual([[shell('pwd')], [shell('id')]]);
      },
    );
  });

  if (!('answer while a hold is open' in driver.cannot)) {
    describe('with a client that cannot wait', () => {
      useAdapter(300_000, 0);

      it('names the hold, lets a repeat join it, and once it is approved runs the call once and counts it once', async () => {
        const session = adapter.newSession();
        const codes = [];
        for (const times of [1, 2]) {
          const { ended, verdict } = await hold(session, publish('docs'), codes);
          expect(await ended).toContain(verdict.hold_id);
          expect(await session.propose(publish('docs'))).toContain(verdict.hold_id);
          await adapter.decide(verdict, 'approve');
          await session.propose(publish('docs'));
          expect(session.ran()).toEqual(Array(times).fill(publish('docs')));
          codes.push('HELD', 'HOLD_APPROVED');
        }
        await session.propose(publish('docs'));
        await hasCodes(session, ...codes, 'SOP_RULE');
      });

      it('keeps an approval from another session, and from other arguments', async () => {
        const [session, other] = [adapter.newSession(), adapter.newSession()];
        await adapter.decide((await hold(session, publish('docs'))).verdict, 'approve');
        await other.propose(publish('docs'));
        await session.propose(publish('shop'));
        expect([session.ran(), other.ran()]).toEqual([[], []]);
      });

      it('tells a repeat why a person denied the call', async () => {
        const session = adapter.newSession();
        const { ended, verdict } = await hold(session, publish('docs'));
        await ended;
        await adapter.decide(verdict, 'deny', 'Not before Monday.');
        expect(await session.propose(publish('docs'))).toContain('Not before Monday.');
        expect(session.ran()).toEqual([]);
      });
    });
  }

  if ('end a hold' in driver.cannot || 'wait for a hold' in driver.cannot) return;

  // The timeout is a setting of the whole adapter, and one this short would race the cases above.
  describe('with nobody to decide', () => {
    useAdapter(200);

    it('denies a hold that times out, says so, and asks again the next time', async () => {
      const session = adapter.newSession();
      expect(await session.propose(publish('docs'))).toContain('timed out');
      await session.propose(publish('docs'));
      expect(session.ran()).toEqual([]);
      const [held, settled] = await hasCodes(session, 'HELD', 'HOLD_EXPIRED', 'HELD', 'HOLD_EXPIRED');
      expect(settled).toMatchObject({ decision: 'deny', hold_id: held.hold_id, settled_by: 'timeout' });
    });
  });
}
