import { describe, expect, it } from '@jest/globals';
import { firstValueFrom } from 'rxjs';
import { hookGate } from '../../streams/hook-gate.js';
import { eventually } from '../support/cli.js';
import { connected, proposed } from '../support/gate.js';

async function gate(settings = {}, options = {}) {
  const setup = await connected(settings);
  const observe = hookGate({ ...setup, ...options });
  return { ...setup, observe, ask: (input = {}) => firstValueFrom(observe(proposed(input))) };
}

const closedFor = (seconds) => ({ status: 429, headers: { 'retry-after': String(seconds) } });

describe('a sick hook gate', () => {
  it('denies by the deadline, with the cause', async () => {
    const cases = [
      ['hang', 'did not answer within 1500 ms'],
      ['502', 'HTTP 502'],
      ['empty', 'HTTP 200, no JSON'],
      ['html', 'HTTP 200, no JSON'],
      ['lost-reply', 'INTUTIC_CONTROL_PLANE_URL'],
      [{ status: 200, body: { allowed: 'true' } }, 'without a verdict'],
      [{ status: 200, body: [{ allowed: true }] }, 'without a verdict'],
      [{ status: 500, body: { allowed: true } }, 'HTTP 500'],
      [{ status: 403, body: { allowed: true } }, 'Intutic rejected the API key'],
      [{ status: 401 }, 'Intutic rejected the API key'],
    ];
    await Promise.all(
      cases.map(async ([fault, cause]) => {
        const { server, ask, problems } = await gate({}, { gateDeadlineMs: 1500 });
        server.fail('hook-gate', fault);
        const denied = { allowed: false, reached: false, reason: expect.stringContaining(cause) };
        expect(await Promise.all([ask(), ask()])).toMatchObject([denied, denied]);
        expect(problems).toHaveLength(1);
        await eventually(() => expect(server.open).toBe(0));
      }),
    );
  });

  it('is retried until it recovers', async () => {
    const { server, ask, problems } = await gate();
    server.fail('hook-gate', '502', 2);
    expect(await ask()).toMatchObject({ allowed: true, reached: true });
    expect([server.requests.length, problems]).toEqual([3, []]);
  });

  it('is tried twice before failing open', async () => {
    const { server, ask } = await gate({ hookGate: () => ({ allowed: false }) }, { failClosed: false });
    server.fail('hook-gate', '502', 1);
    expect(await ask()).toMatchObject({ allowed: false, reached: true });
    server.fail('hook-gate', '502', 2);
    expect(await ask()).toMatchObject({ allowed: true, reached: false });
  });

  it('has its request cancelled on unsubscribe', async () => {
    const { server, observe } = await gate();
    server.fail('hook-gate', 'hang');
    const subscription = observe(proposed({})).subscribe();
    await eventually(() => expect(server.open).toBe(1));
    subscription.unsubscribe();
    await eventually(() => expect(server.open).toBe(0));
  });
});

describe('the rate limit', () => {
  it('is waited out without using up the deadline, or failing open', async () => {
    const { server, ask, problems } = await gate({}, { gateDeadlineMs: 1500, failClosed: false });
    server.fail('hook-gate', closedFor(2), 1);
    expect(await ask()).toMatchObject({ allowed: true, reached: true });
    expect([server.requests.length, problems]).toEqual([2, []]);
  });

  it.each(['delta', 'epoch'])('is kept to by its headers, with a reset in %s seconds', async (reset) => {
    const { server, controlPlane, ask } = await gate({ rateLimit: { limit: 10, windowMs: 1000, reset } });
    await ask();
    const outcomes = Promise.all(Array.from({ length: 16 }, () => ask()));
    await eventually(() => expect(server.gateCalls.length).toBeGreaterThanOrEqual(9));
    await firstValueFrom(controlPlane.rules());
    expect((await outcomes).filter(({ reached, allowed }) => reached && allowed)).toHaveLength(16);
    expect(server.requests.filter(({ status }) => status !== 200)).toEqual([]);
  });

  it('holds nothing back when the control plane sets none', async () => {
    const { server, observe } = await gate();
    server.fail('hook-gate', 'hang');
    const subscriptions = Array.from({ length: 40 }, () => observe(proposed({})).subscribe());
    await eventually(() => expect(server.open).toBe(40));
    subscriptions.forEach((subscription) => subscription.unsubscribe());
  });

  it('denies a call that waits too long, or finds the queue full', async () => {
    const { server, controlPlane, ask } = await gate({}, { maxWaitMs: 200, maxQueued: 1 });
    server.fail('rules', closedFor(60));
    await firstValueFrom(controlPlane.rules()).catch(() => undefined);
    expect(await Promise.all([ask(), ask()])).toMatchObject([
      { allowed: false, reason: expect.stringContaining('waited 0.2 s') },
      { allowed: false, reason: expect.stringContaining('already waiting') },
    ]);
    expect(server.gateCalls).toEqual([]);
  });
});
