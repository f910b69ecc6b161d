import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { launchChromium } from '../../bench/support/chromium.js';
import { eventually } from '../support/cli.js';
import { apiOf } from './api.js';
import { gatewayTo, specWith } from './gateway-support.js';
import { commandsRun } from './server-cases.js';
import { realTarget, useTarget } from './targets.js';
import { OPS, shell } from './tools.js';

const AGENT = 'bridge-live-chat';
const NOTICE = /waiting for an approver/;

const saying = (content, ...commands) => ({ content, calls: commands.map((command) => shell(command)) });

let browser;
beforeAll(async () => (browser = await launchChromium()));
afterAll(() => browser?.close());

describe("TrueForge's chat UI through the gateway", () => {
  const target = useTarget(realTarget);
  let page;
  let serve;
  let refused;

  const button = (name) => page.getByRole('button', { name, exact: true });
  const answers = () => page.locator('[data-slot=aui_assistant-message-root]');
  const newestHold = (count = 1) =>
    eventually(() => {
      const holds = serve.verdicts().filter(({ decision }) => decision === 'hold');
      expect(holds).toHaveLength(count);
      return holds.at(-1).hold_id;
    });

  async function screenshot(name) {
    const folder = process.env.SCREENSHOT_DIR;
    if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
  }

  async function open() {
    page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
    page.setDefaultTimeout(30_000);
    refused = [];
    page.on('response', (reply) => {
      if (reply.status() >= 400 && reply.url().includes('/sessions')) refused.push(`${reply.status()} ${reply.url()}`);
    });
    await page.goto(serve.gatewayUrl);
  }

  async function say(text) {
    await page.getByLabel('Message input').fill(text);
    await button('Send message').click();
  }

  /** Starts `script` in a chat with a saved agent that has these selectors. */
  async function chat(script, { selectors } = { selectors: [] }) {
    serve = await gatewayTo(target);
    await apiOf(serve.gatewayUrl).must('POST', '/agents', { name: AGENT, manifest: specWith(selectors, [OPS]) });
    await open();
    await page.getByRole('button', { name: /Agents Library/ }).click();
    await button(`Try agent ${AGENT}`).click();
    await say(target.promptFor(script));
  }

  /** Waits until the chat is idle, with one answer for each of these, and nothing to press. */
  async function showsAnswers(...patterns) {
    await eventually(async () =>
      expect(await answers().allTextContents()).toEqual(patterns.map((each) => expect.stringMatching(each))),
    );
    await button('Send message').waitFor();
    expect(await button('Allow').count()).toBe(0);
  }

  async function showsHold() {
    await answers().getByText(NOTICE).waitFor();
    await button('Cancel').waitFor();
    expect([await answers().count(), await button('Allow').count()]).toEqual([1, 0]);
  }

  afterEach(async () => {
    await screenshot(expect.getState().currentTestName.replace(/\W+/g, '-'));
    await page?.close();
    expect(refused).toEqual([]);
  });

  it('shows an allowed and a blocked call in one answer, before and after a reload', async () => {
    await chat([saying('Looking.', 'ls'), saying('Tidying.', 'rm -rf data'), saying('Finished.')]);
    await showsAnswers(/Finished\./);
    await page.reload();
    await showsAnswers(/Finished\./);
    expect(commandsRun(target)).toEqual(['ls']);
    expect(serve.verdicts().map(({ decision }) => decision)).toEqual(['allow', 'deny']);
  });

  it('asks for a confirmation of allowed calls only, and takes Allow after a reload, and Deny', async () => {
    const script = [saying('Looking.', 'ls', 'rm -rf data'), saying('Pushing.', 'git push'), saying('Finished.')];
    await chat(script, { selectors: undefined });
    await button('Allow').waitFor();
    await screenshot('confirmation');
    await page.reload();
    await button('Allow').waitFor();
    expect(commandsRun(target)).toEqual([]);
    await button('Allow').click();
    await eventually(() => expect(serve.verdicts().at(-1).input).toEqual({ command: 'git push' }));
    await page.getByText('Pushing.').waitFor();
    await button('Deny').click();
    await page.getByLabel('Reason for denial').fill('Not today');
    await button('Submit').click();
    await showsAnswers(/Finished\./);
    await page.reload();
    await showsAnswers(/Finished\./);
    expect(commandsRun(target)).toEqual(['ls']);
  });

  it('goes on in the same answer after an approval, with a reload in the second of two holds', async () => {
    await chat([
      saying('Looking.', 'ls'),
      saying('Web first.', 'bounce web'),
      saying('Then the database.', 'bounce db'),
      saying('Checking.', 'pwd'),
      saying('Finished.'),
    ]);
    await showsHold();
    await screenshot('hold');
    await serve.decide(await newestHold(), 'approve');
    const second = await newestHold(2);
    await page.getByText(second).waitFor();
    await page.reload();
    await page.getByText(second).waitFor();
    await showsHold();
    await screenshot('hold-reloaded');
    expect(commandsRun(target)).toEqual(['ls', 'bounce web']);
    await serve.decide(second, 'approve');
    await showsAnswers(/Finished\./);
    expect(commandsRun(target)).toEqual(['ls', 'bounce web', 'bounce db', 'pwd']);
  });

  it('shows the ending when it comes in the middle of a reload', async () => {
    await chat([saying('Restarting.', 'bounce web'), saying('Finished.')]);
    await showsHold();
    const [{ session_id, hold_id }] = serve.verdicts();
    const endFirst = async (route) => {
      await serve.decide(hold_id, 'approve');
      await target.api.session(session_id).ended();
      await route.continue();
    };
    await page.route(/\/turns\/[^/]+$/, endFirst, { times: 1 });
    await page.reload();
    await showsAnswers(/Finished\./);
  });

  it('denies a held call on Cancel, and takes the next message', async () => {
    await chat([saying('Restarting.', 'bounce web'), { ...saying('Very well.'), thinkMs: 3000 }]);
    await showsHold();
    await button('Cancel').click();
    await button('Send message').waitFor();
    await screenshot('cancelled');
    await eventually(async () => expect((await serve.api('/holds')).body.data).toEqual([]));
    await say('Never mind.');
    await showsAnswers(/./, /Very well\./);
    await page.reload();
    await showsAnswers(/./, /Very well\./);
    expect(commandsRun(target)).toEqual([]);
  });

  it('retries and edits a message, and judges the new calls', async () => {
    const second = [saying('Again.', 'pwd', 'rm -rf data'), saying('Two.')];
    await chat([saying('Looking.', 'ls'), saying('One.'), ...second]);
    await showsAnswers(/One\./);
    await say('More.');
    await showsAnswers(/One\./, /Two\./);

    const press = async (name, index) => {
      await page.locator('[data-role=user]').nth(index).hover();
      await page.locator('[data-role=user]').nth(index).getByRole('button', { name, exact: true }).click();
    };
    await press('Try again', 1);
    await eventually(() => expect(commandsRun(target)).toEqual(['ls', 'pwd', 'pwd']));
    await showsAnswers(/One\./, /Two\./);

    await press('Edit', 0);
    await page.getByLabel('Edit message').fill(target.promptFor([saying('Anew.', 'df', 'rm -rf x'), saying('Three.')]));
    await button('Save & Rerun').click();
    await showsAnswers(/Three\./);
    await page.reload();
    await showsAnswers(/Three\./);
    expect(commandsRun(target)).toEqual(['ls', 'pwd', 'pwd', 'df']);
    expect(await serve.entries('alert')).toEqual([]);
  });

  it("governs an unannotated tool in the UI's own chat, whose spec it writes again after each turn", async () => {
    serve = await gatewayTo(target);
    await open();
    await page.getByRole('button', { name: /^Tools \(/ }).click();
    await page.getByRole('menuitemcheckbox', { name: OPS }).click();
    await page.keyboard.press('Escape');
    const calls = ['wipe_disk', 'read_file'].map((tool) => ({ server: OPS, tool, input: {}, wrapped: true }));
    await say(target.promptFor([{ calls }, saying('One.'), { calls }, saying('Two.')]));
    await showsAnswers(/One\./);
    await say('More.');
    await showsAnswers(/One\./, /Two\./);
    expect(commandsRun(target)).toEqual(['read_file', 'read_file']);
  });
});
