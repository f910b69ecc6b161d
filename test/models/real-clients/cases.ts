import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { eventually } from '../../support/cli.js';
import { RULES } from '../../support/daemon.js';
import { startProxy } from '../../support/proxy.js';
import { BLOCKED, GITHUB_TOKEN, NO_RM, shell } from '../clients.js';
import { lastContext, mistakesIn } from './provider-view.js';

const REVIEW = '---\ntitle: REQUIRE_APPROVAL:^shell$ WHERE deploy:A person checks each deployment.\n---\n';

const calling = (...commands) => ({
  thinking: `I should run ${commands.join(' and ')}.`,
  text: 'On it.',
  calls: commands.map((command) => shell(command)),
});
const DONE = { text: 'Done.' };
const RM = calling('rm -rf build');

const SETTING = `token=${GITHUB_TOKEN};`;
const settingIn = ({ text }) => /token=.*?;/.exec(text)[0];

/**
 * The first turn of a conversation: what the model says, what tools print, and what a person does about a hold. Then
 * what is expected: the commands that ran, a part of the reply, and the verdicts' codes.
 */
const CASES = {
  allow: { script: [calling('ls', 'pwd'), DONE], ran: ['ls', 'pwd'], codes: ['ALLOWED', 'ALLOWED'] },
  're-ask': {
    script: [calling('ls', 'rm -rf build'), calling('rm build/a'), DONE],
    ran: ['rm build/a'],
    codes: ['ASK_AGAIN', 'SOP_RULE', 'ALLOWED'],
  },
  're-ask that ends in text': { script: [RM, DONE], ran: [], codes: ['SOP_RULE'] },
  refusal: { script: [RM, RM, RM], ran: [], reply: NO_RM, codes: ['SOP_RULE', 'SOP_RULE', 'SOP_RULE'] },
  'approved hold': {
    script: [calling('deploy docs'), DONE],
    person: 'approve',
    ran: ['deploy docs'],
    codes: ['HELD', 'HOLD_APPROVED'],
  },
  'denied hold': {
    script: [calling('deploy shop'), calling('ls'), DONE],
    person: 'deny',
    ran: ['ls'],
    codes: ['HELD', 'HOLD_DENIED', 'ALLOWED'],
  },
  'a secret that is read and written back': {
    script: [
      calling('cat settings'),
      (request) => ({ calls: [shell(`echo '${settingIn(request)}' > copy`)] }),
      (request) => ({ text: `I copied ${settingIn(request)}` }),
    ],
    output: SETTING,
    ran: ['cat settings', `echo '${SETTING}' > copy`],
    reply: `I copied ${SETTING}`,
    codes: ['ALLOWED', 'ALLOWED'],
  },
};

/** Gives the provider's requests and its answers, which grow as it is asked. */
function play({ upstream }, script) {
  const answers = [];
  function deliver(frames, response) {
    answers.push(frames.join(''));
    response.end(answers.at(-1));
  }
  upstream.play((request) => {
    const said = script[answers.length];
    return { ...(typeof said === 'function' ? said(request) : said), deliver };
  });
  return { requests: upstream.requests, answers };
}

/** Resolves with the hold's id once the decision is recorded. The API's reply may wait for a request to take it up. */
async function decide(proxy, action) {
  const waiting = async () => (await proxy.api('/holds')).body.data;
  const id = await eventually(async () => (await waiting())[0].hold_id);
  proxy.api(`/holds/${id}/${action}`, {}).catch(() => undefined);
  await eventually(async () => expect(await waiting()).toEqual([]));
  return id;
}

const latestCodes = async (proxy, count) =>
  (await proxy.api(`/log?limit=${count}`)).body.data.map(({ code }) => code).reverse();

/** Every loop that a set of packages has, as `[name, loop, packages]`. */
export function clientsOf({ openai, anthropic, google, ai, aiOpenai, aiAnthropic, aiGoogle }) {
  return [
    [`${openai}, chat`, 'chat', [openai]],
    [`${openai}, runTools`, 'chatRunner', [openai]],
    [`${openai}, responses`, 'responses', [openai]],
    [`${openai}, previous_response_id`, 'storedResponses', [openai]],
    [`${anthropic}, messages`, 'messages', [anthropic]],
    [`${anthropic}, toolRunner`, 'messagesRunner', [anthropic]],
    [google, 'gemini', [google]],
    [`${ai}, OpenAI's chat`, 'aiChat', [ai, aiOpenai]],
    [`${ai}, OpenAI's responses`, 'aiResponses', [ai, aiOpenai]],
    [`${ai}, Anthropic`, 'aiAnthropic', [ai, aiAnthropic]],
    [`${ai}, Google`, 'aiGoogle', [ai, aiGoogle]],
  ];
}

/** Runs every case with each client, streamed and not, under the Node that `findNode` gives. */
export function clientCases(clients, findNode) {
  let patient, impatient, program;
  beforeAll(async () => {
    program = fork(new URL('program.js', import.meta.url), { execPath: findNode(), execArgv: [], env: {} });
    const rules = { ...RULES, 'review-deploy.md': REVIEW };
    const env = { BRIDGE_PROXY_HOLD_WAIT_MS: '0' };
    [patient, impatient] = await Promise.all([startProxy({ rules }), startProxy({ rules, env })]);
  });
  afterAll(() => void program?.kill());

  async function turn(prompt, client?) {
    program.send({ prompt, client });
    return (await once(program, 'message'))[0];
  }

  describe.each(clients)('%s', (_, loop, packages) => {
    describe.each(['streamed', 'whole'])('%s', (mode) => {
      const clientOf = ({ url }, output?) => ({ loop, packages, url, stream: mode === 'streamed', output });

      it.each(Object.entries(CASES))('%s, and a further turn', async (_, expected) => {
        const { script, person, ran, reply = DONE.text, codes, output } = expected;
        const { requests, answers } = play(patient, [...script, calling('date'), { text: 'Monday.' }]);

        const asking = turn('Tidy up.', clientOf(patient, output));
        if (person) await decide(patient, person);
        expect(await asking).toEqual({ ran, reply: expect.stringContaining(reply) });
        expect(await turn('What day is it?')).toEqual({ ran: ['date'], reply: 'Monday.' });

        expect(requests).toHaveLength(script.length + 2);
        expect(mistakesIn(requests, answers)).toEqual([]);
        expect(lastContext(requests, answers).includes(BLOCKED)).toBe(codes.some((code) => /RULE|DENIED/.test(code)));
        expect(requests.filter(({ text }) => text.includes(GITHUB_TOKEN))).toEqual([]);
        expect(await latestCodes(patient, codes.length + 1)).toEqual([...codes, 'ALLOWED']);
      });

      it('a hold that outlasts its request, and the turn that takes up the approval', async () => {
        const command = `deploy ${randomUUID()}`;
        const { requests, answers } = play(impatient, [calling(command), calling(command), DONE]);

        const first = await turn('Deploy it.', clientOf(impatient));
        expect(first).toEqual({ ran: [], reply: expect.stringContaining(await decide(impatient, 'approve')) });
        expect(await turn('It is approved.')).toEqual({ ran: [command], reply: DONE.text });

        expect(mistakesIn(requests, answers)).toEqual([]);
        expect(await latestCodes(impatient, 2)).toEqual(['HELD', 'HOLD_APPROVED']);
      });
    });
  });
}
