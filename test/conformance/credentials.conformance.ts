import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { DEFAULT_CONTROL_PLANE_URL } from '../../src/integrations/intutic/hosted.js';
import { Gate, GateClient } from '../../src/sdk/gate.js';
import { controlPlane, gateWith, outcome } from '../sdk/support.js';
import { scratch } from '../support/cli.js';

/** Intutic's own test vectors (MIT), from packages/shared-types/fixtures in github.com/intutic/intutic. */
const vectors = JSON.parse(
  readFileSync(join(process.env.SUITE_TARGET, 'intutic-vectors/gate-client-credentials-vectors.json'), 'utf8'),
);

/** Where this product differs on purpose: why, and what it does instead. */
const DIFFERENCES = {
  'a key the control plane refuses (401) fails closed': {
    why: 'An answer with no verdict is retried until the deadline, and the reason names the fix.',
    instead: { requests: 'several', reasonContains: 'INTUTIC_API_KEY' },
  },
  'no key: the snapshot still refuses': {
    why: "Intutic's policy snapshot is not read. The same rule in a local SOP file refuses as an SOP rule.",
    instead: { refused: 'SOP_RULE' },
  },
  'key, no URL, cloud not released: the constructor throws': {
    why: 'A key with no URL uses the default one, as the daemon does, so the hook gate is never skipped.',
    instead: { throws: false, localOnly: false },
  },
};

const expected = ({ name, expect: upstream }) => ({ ...upstream, ...DIFFERENCES[name]?.instead });

async function answering({ response, apiKey, failClosed }) {
  const { server, client } = await controlPlane({}, { apiKey, failClosed, timeoutMs: 3000 });
  for (const route of ['rules', 'hook-gate', 'hook-events']) server.fail(route, response);
  return { client, requests: () => (server.requests.length > 1 ? 'several' : server.requests.length) };
}

describe('GateClient.hookGate', () => {
  it.each(vectors.hookGate)('$name', async (vector) => {
    const { client, requests } = await answering(vector);
    const { reasonContains = '', ...fields } = expected(vector);
    const answer = await client.hookGate('shell', { command: 'make test' });
    expect({ ...answer, requests: requests() }).toMatchObject({
      ...fields,
      reason: expect.stringContaining(reasonContains),
    });
  });
});

describe('Gate.guard', () => {
  /** A snapshot line has tabs between its id, effect, flags, subject, reason and pattern. */
  function asSopLine(line) {
    const [, effect, , subject, reason, pattern] = line.split('\t');
    expect([effect, subject]).toEqual(['block', 'tool']);
    return `title: BLOCK:^${pattern.trim()}$:${reason}`;
  }

  it.each(vectors.guard)('$name', async (vector) => {
    const { client, requests } = await answering(vector);
    const { gate } = gateWith(vector.snapshotRules.map(asSopLine).join('\n'), {}, client);
    const code = await outcome(gate.guard(vector.call.tool, vector.call.input));
    expect({ refused: code === 'allowed' ? null : code, requests: requests() }).toMatchObject(expected(vector));
  });
});

describe('new GateClient', () => {
  // Making a client sends nothing, and these are never used.
  it.each(vectors.construction)('$name', (vector) => {
    delete process.env.INTUTIC_CONTROL_PLANE_URL;
    const { throws, localOnly } = expected(vector);
    expect(throws).toBe(false);
    expect(new GateClient({ apiKey: vector.apiKey })).toMatchObject({ localOnly, baseUrl: DEFAULT_CONTROL_PLANE_URL });
  });

  it("with no key and no local rules makes no gate, where Intutic's would allow everything", () => {
    expect(() => new Gate({ repoRoot: scratch() }, new GateClient())).toThrow('nothing to enforce');
  });
});

it.each(Object.entries(DIFFERENCES))('really differs from "%s"', (name, { instead }) => {
  const vector = [...vectors.hookGate, ...vectors.guard, ...vectors.construction].find((each) => each.name === name);
  expect(vector.expect).not.toMatchObject(instead);
});
