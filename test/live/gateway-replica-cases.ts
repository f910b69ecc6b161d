import { expect, it } from '@jest/globals';
import { roundRobin } from '../support/balancer.js';
import { eventually } from '../support/cli.js';
import { chatAt, gatewayTo, resultsOf, unbroken } from './gateway-support.js';
import { commandsRun } from './server-cases.js';
import { shell } from './tools.js';

const CHATS = 6;
const ROUNDS = 3;
const PATIENCE_MS = 60_000;

/** Each round ends in a hold, so no chat can finish before the last replica has been killed. */
const commandsOf = (chat) =>
  Array.from({ length: ROUNDS }, (_, round) =>
    ['ls', 'rm -rf', 'pwd', 'date', 'bounce'].map((command) => `${command} ${chat}.${round}`),
  ).flat();

/** As a person who reloads the page until the answer is whole. */
async function followToItsEnd({ session, turn, stream }) {
  return eventually(async () => {
    const isLost = stream.broken || stream.status !== 200 || stream.frames.at(-1)?.state?.status === 'error';
    if (isLost) stream = await session.subscribe(turn);
    expect([stream.ended, stream.frames.at(-1)?.state?.status]).toEqual([true, 'done']);
    return stream;
  }, ROUNDS * PATIENCE_MS);
}

/** `signIn` gives the credentials of the chats. */
export function casesOfReplicas(target, postgres, signIn = () => ({})) {
  it(
    'loses no pause and answers none twice, while three replicas are killed in turn',
    async () => {
      const credentials = signIn();
      const env = { BRIDGE_STORE: await postgres.newDatabase(), BRIDGE_TOKEN: 'not-a-real-token-4711' };
      const start = () => gatewayTo(target, { env });
      const replicas = [await start(), await start(), await start()];
      const url = await roundRobin(() => replicas.map(({ gatewayUrl }) => gatewayUrl));

      const commands = Array.from({ length: CHATS }, (_, chat) => commandsOf(chat));
      const scriptOf = (list, chat) => list.map((command) => ({ thinkMs: 10 * chat, calls: [shell(command)] }));
      const chats = await Promise.all(
        commands.map((list, chat) => chatAt(url, target, scriptOf(list, chat), { credentials })),
      );
      const answers = Promise.all(chats.map(followToItsEnd));

      for (let round = 0; round < ROUNDS; round++) {
        // Some chats are then in mid-answer, and others in a hold.
        await eventually(() => expect(commandsRun(target)).toContain(`date 1.${round}`), PATIENCE_MS);
        await replicas.shift().stop('SIGKILL');
        const holds = await eventually(async () => {
          const { data } = (await replicas[0].api('/holds')).body;
          expect(data.filter(({ input }) => input.command.endsWith(`.${round}`))).toHaveLength(CHATS);
          return data;
        }, PATIENCE_MS);
        replicas.push(await start());
        for (const [index, { hold_id }] of holds.entries()) await replicas[index % 3].decide(hold_id, 'approve');
      }

      for (const stream of await answers) expect(resultsOf(await unbroken(stream))).toHaveLength(commands[0].length);
      const allowed = commands.flat().filter((command) => !command.startsWith('rm'));
      expect(commandsRun(target).sort()).toEqual(allowed.sort());
      for (const { session } of chats) {
        const turns = await session.turns();
        expect(turns.map(({ previous_turn_id }) => previous_turn_id)).toEqual([
          null,
          ...turns.slice(0, -1).map(({ id }) => id),
        ]);
      }
      const journal = await replicas[0].journal();
      expect(journal.filter(({ event }) => event === 'alert')).toEqual([]);
      expect(journal.filter(({ event, decision }) => event === 'verdict' && decision !== 'hold')).toHaveLength(
        commands.flat().length,
      );
      expect(await replicas[0].cli('verify')).toMatchObject({ code: 0 });
    },
    (ROUNDS + 1) * PATIENCE_MS,
  );
}
