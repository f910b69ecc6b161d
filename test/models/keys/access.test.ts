import { describe, expect, it } from '@jest/globals';
import { Access } from '../../../src/adapters/models/access.js';
import { isFromPage } from '../../../src/core/keys/admission.js';
import { hashOfKey, keyringFold } from '../../../src/core/keys/keyring.js';

const made = (name, role) => ({
  event: 'key_created',
  name,
  role,
  key_hash: hashOfKey(name),
  workspace: 'w',
  member: 'm',
});
const VIRTUAL = made('vk_one', 'proxy');
const REVOKED = { event: 'key_revoked', at: 'then', name: 'vk_one' };
const HELD = { BRIDGE_OPENAI_API_KEY: 'held' };

function given({ host = '127.0.0.1', held = {}, events = [], unread = [] }) {
  const keyring = keyringFold.initial();
  const read = (some) => some.forEach((event) => keyringFold.evolve(keyring, { event }));
  read(events);
  const settings = { host, workspace: 'default', providerKeys: new Map(Object.entries(held)) };
  const access = new Access(settings, keyring, async () => read(unread));
  return (secret, more = {}) => access.admit({ provider: 'openai', secret, ...more });
}

describe("a client's own provider key", () => {
  it.each(['127.0.0.1', '127.8.9.1', '::1', 'localhost'])('passes through on %s', async (host) => {
    const admit = given({ host, events: [made('bk_one', 'approve')] });
    expect(await admit('sk-own', { workspace: 'chosen' })).toEqual({ payer: { workspace: 'default' } });
  });

  it.each([
    ['on every address', { host: '0.0.0.0' }],
    ['on every IPv6 address', { host: '::' }],
    ['on a name that only looks local', { host: '127.0.0.1.example' }],
    ["when the proxy holds any provider's key", { held: { BRIDGE_GOOGLE_API_KEY: 'held' } }],
    ['once a virtual key exists', { events: [VIRTUAL] }],
    ['after the last virtual key is revoked', { events: [VIRTUAL, REVOKED] }],
  ])('is refused %s', async (_, state) => {
    expect((await given(state)('sk-own')).refusal).toMatchObject({ status: 401, code: 'vk_required' });
  });

  it.each([{ origin: 'https://site.example' }, { origin: 'null' }, { 'sec-fetch-site': 'cross-site' }])(
    'is refused from a web page, which a virtual key is not: %j',
    async (headers) => {
      const from = { isFromPage: isFromPage(headers) };
      expect((await given({})('any-word', from)).refusal).toMatchObject({ status: 401, code: 'vk_required' });
      expect((await given({ held: HELD, events: [VIRTUAL] })('vk_one', from)).providerKey).toBe('held');
    },
  );
});

describe('a virtual key', () => {
  const admitted = { payer: { workspace: 'w', member: 'm', key: 'vk_one' }, providerKey: 'held' };

  it("is swapped for the provider's", async () => {
    expect(await given({ held: HELD, events: [VIRTUAL] })('vk_one', { workspace: 'w' })).toEqual(admitted);
  });

  it('works the moment that another process has made it', async () => {
    expect(await given({ held: HELD, unread: [VIRTUAL] })('vk_one')).toEqual(admitted);
  });

  it.each(
    [
      ['missing_key', { held: HELD }, undefined],
      ['vk_required', {}, 'vk_unknown'],
      ['vk_required', { held: HELD, events: [VIRTUAL, REVOKED] }, 'vk_one'],
      ['vk_required', {}, `bk_${'0'.repeat(64)}`],
      ['workspace_mismatch', { held: HELD, events: [VIRTUAL] }, 'vk_one', { workspace: 'other' }],
      ['no_provider_key', { held: HELD, events: [VIRTUAL] }, 'vk_one', { provider: 'anthropic' }],
    ].map(([code, state, secret, more]) => ({ code, state, secret, more })),
  )('or what stands in for one gets $code: $secret', async ({ code, state, secret, more }) => {
    const { refusal, providerKey } = await given(state)(secret, more);
    expect([refusal.code, providerKey]).toEqual([code, undefined]);
  });
});
