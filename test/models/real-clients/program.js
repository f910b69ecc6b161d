// Holds conversations for the test that forked it. It is a program of its own, since the newest clients need a newer Node.
import process from 'node:process';
import * as loops from './loops.js';

let say, ran;

async function begin({ loop, packages, url, stream, output }) {
  function run({ command }) {
    ran.push(command);
    return output ?? `Ran ${command}.`;
  }
  say = loops[loop](await Promise.all(packages.map((name) => import(name))), { url, stream, run });
}

/** With a `client`, the prompt begins a new conversation. */
async function turn({ prompt, client }) {
  if (client) await begin(client);
  ran = [];
  return { reply: await say(prompt), ran };
}

process.on('message', async (task) => process.send(await turn(task).catch(({ stack }) => ({ error: stack }))));
process.on('disconnect', () => process.exit());
