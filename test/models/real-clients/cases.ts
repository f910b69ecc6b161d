import { fork } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { eventually } from '../../support/cli.js';
import { RULES } from '../../support/daemon.js';
import { startProxy } from '../../support/proxy.js';
import { GITHUB_TOKEN, NO_RM, shell } from '../clients.js';
import { mistakesIn } from './mistakes.js';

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

const FURTHER_TURN = [calling('date'), { text: 'Done again.' }];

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

/** Runs every case with each client, streamed and not, under the Node that `findNode` resolves with. */
export function clientCases(clients, findNode) {
  let proxy, program;
  beforeAll(async () => {
    proxy = await startProxy({ rules: { ...RULES, 'review-deploy.md': REVIEW } });
    program = fork(new URL('program.js', import.meta.url), { execPath: await findNode(), execArgv: [], env: {} });
  });
  afterAll(() => void program?.kill());

  /** Gives the provider's answers, which grow as it is asked. */
  function play(script) {
    const answers = [];
    function deliver(frames, response) {
      answers.push(frames.join(''));
      response.end(answers.at(-1));
    }
    proxy.upstream.play((request) => {
      const said = script[answers.length];
      return { ...(typeof said === 'function' ? said(request) : said), deliver };
    });
    return answers;
  }
  async function decide(action) {
    const id = await eventually(async () => (await proxy.api('/holds')).body.data[0].hold_id);
    expect((await proxy.api(`/holds/${id}/${action}`, {})).status).toBe(200);
  }
  const latestCodes = async (count) =>
    (await proxy.api(`/log?limit=${count}`)).body.data.map(({ code }) => code).reverse();

  describe.each(clients)('%s', (_, loop, packages) => {
    describe.each(['streamed', 'whole'])('%s', (mode) => {
      it.each(Object.entries(CASES))('%s, and a further turn', async (_, expected) => {
        const { script, person, ran, reply = DONE.text, codes, output } = expected;
        const answers = play([...script, ...FURTHER_TURN]);
        const prompts = ['Tidy up.', 'What day is it?'];
        program.send({ loop, packages, url: proxy.url, stream: mode === 'streamed', prompts, output });
        const [[result]] = await Promise.all([once(program, 'message'), person && decide(person)]);

        expect(result).toEqual({ ran: [...ran, 'date'], replies: [expect.stringContaining(reply), 'Done again.'] });
        const { requests } = proxy.upstream;
        expect(requests).toHaveLength(script.length + FURTHER_TURN.length);
        expect(mistakesIn(requests, answers)).toEqual([]);
        expect(requests.filter(({ text }) => text.includes(GITHUB_TOKEN))).toEqual([]);
        expect(await latestCodes(codes.length + 1)).toEqual([...codes, 'ALLOWED']);
      });
    });
  });
}
