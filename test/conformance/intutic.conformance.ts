import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { firstValueFrom, of } from 'rxjs';
import { localGatekeeper } from '../../src/core/gatekeeper.js';
import { ControlPlane } from '../../src/integrations/intutic/client.js';
import { holdRecordOf } from '../../src/integrations/intutic/review.js';
import { compilePolicy } from '../../src/policy/compile.js';
import { emptyHistory } from '../../src/policy/history.js';
import { loadSops, loadSopsOrThrow } from '../../src/policy/sop-folder.js';
import { verdictOn } from '../../src/core/records.js';
import { gatekeepers } from '../../streams/gatekeepers.js';
import { hookGate } from '../../streams/hook-gate.js';
import { scratch } from '../support/cli.js';
import { connected, proposed } from '../support/gate.js';
import { call, given, JUDGEMENTS } from '../support/steps.js';

/** Intutic's own test vectors (MIT), from packages/shared-types/fixtures in github.com/intutic/intutic. */
const load = (name) => JSON.parse(readFileSync(join(process.env.SUITE_TARGET, 'intutic-vectors', name), 'utf8'));

describe.each(load('hook-rule-vectors.json').vectors)('the rule "$name"', ({ ir, rendered, cases }) => {
  function expectVerdicts(gatekeeper) {
    const decide = ({ tool, toolInput }) =>
      gatekeeper.byRules(proposed(toolInput, { server: null, tool }), emptyHistory());
    expect(cases.map((call) => ({ ...call, code: decide(call).code }))).toEqual(
      cases.map((call) => ({ ...call, code: call.fires ? 'SOP_RULE' : 'ALLOWED' })),
    );
  }

  it('fires as a hook_rule line', () => {
    const { kind, title, ...literals } = ir;
    const file = `---\n${kind}: ${JSON.stringify({ id: 'vector', reason: title, ...literals })}\n---\n`;
    const local = loadSopsOrThrow(scratch({ 'vector.md': file }));
    expectVerdicts(localGatekeeper(compilePolicy({ local, baseline: false })));
  });

  it('fires as patterns served by the control plane', async () => {
    const setup = await connected({ rules: [{ id: 'vector', action: 'block', ...rendered }] });
    expectVerdicts(await firstValueFrom(gatekeepers({ ...setup, localRules: of(loadSops(undefined)) })));
    expect(setup.problems).toEqual([]);
  });
});

/** `reasonContains` is Intutic's wording, and is left out: only a refusal's own reason has to come through. */
async function expectOutcome({ response, failClosed, expect: expected }) {
  const setup = await connected();
  if (response) setup.server.fail('hook-gate', { status: response.status, body: response.body ?? undefined });
  else await setup.server.close();
  const outcome = await firstValueFrom(hookGate({ ...setup, failClosed, gateDeadlineMs: 1000 })(proposed({})));

  const { reasonContains, requests, ...fields } = expected;
  expect({ ...outcome, decisionId: outcome.decisionId ?? null }).toMatchObject(fields);
  if (!outcome.allowed)
    expect(outcome.reason).toContain(response?.body?.allowed === false ? response.body.reason : 'Intutic');

  // A deliberate difference: Intutic's client asks once. This one retries, so that a blip denies no call.
  const sent = setup.server.requests.length;
  if (outcome.reached) expect(sent).toBe(1);
  else if (response) expect(sent).toBeGreaterThan(1);
}

describe('hook gate answers', () => {
  it.each(load('hook-gate-response-vectors.json').vectors)('$name', expectOutcome);
});

describe('credentials', () => {
  const vectors = load('gate-client-credentials-vectors.json').hookGate;
  it.each(vectors.filter(({ apiKey }) => apiKey))('$name', expectOutcome);

  // A deliberate difference: Intutic's client allows everything when its key is missing. A lost variable would
  // then switch the gate off, so here working without a control plane has to be asked for.
  it.each(vectors.filter(({ apiKey }) => !apiKey))('differs from "$name": there is no such client', ({ apiKey }) => {
    expect(() => new ControlPlane({ baseUrl: 'http://127.0.0.1:9', apiKey, workspaceId: 'ws_1' })).toThrow(
      'INTUTIC_API_KEY',
    );
  });
});

describe('hold keys', () => {
  it.each(load('hold-key-vectors.json').vectors)('$name', ({ toolInput, targetHash }) => {
    const hold = verdictOn(call('a', { server: null, tool: ' Deploy', input: toolInput }), JUDGEMENTS.hold, given());
    expect(holdRecordOf(hold)).toMatchObject({ reason: 'sop.ask', toolNameNormalized: 'deploy', targetHash });
  });
});
