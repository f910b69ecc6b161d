// Holds conversations for the test that forked it. It is a program of its own, since the newest clients need a newer Node.
import process from 'node:process';
import * as loops from './loops.js';

async function converse({ loop, packages, url, stream, prompts, output }) {
  const [ran, replies] = [[], []];
  function run({ command }) {
    ran.push(command);
    return output ?? `Ran ${command}.`;
  }
  const say = loops[loop](await Promise.all(packages.map((name) => import(name))), { url, stream, run });
  for (const prompt of prompts) replies.push(await say(prompt));
  return { ran, replies };
}

process.on('message', async (task) => process.send(await converse(task).catch(({ stack }) => ({ error: stack }))));
process.on('disconnect', () => process.exit());
