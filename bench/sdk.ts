// What the SDK costs its host: a guard against a loop of RegExps, each import, and each Mastra tool call.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { Gate, GateClient, IntuticGateRefusal } from '../src/sdk/gate.js';
import { governAgent, intuticHooks } from '../src/sdk/mastra.js';
import { makeCalls, makeRules, regExpLoop, type Spread, writeSops } from './support/rule-workload.js';

const RULES = 1000;
const ROUNDS = 9;
const CALLS_A_ROUND = 10_000;
const AGENT_CALLS_A_ROUND = 2000;

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
const row = (...cells: string[]): void => console.log(`| ${cells.join(' | ')} |`);

function table(...headings: string[]): void {
  console.log();
  row(...headings);
  row(...headings.map(() => '---'));
}

async function microsecondsEach(count: number, work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return ((performance.now() - start) * 1000) / count;
}

/** The client has no key, so that no variable can bring a control plane in. */
async function withGate(spread: Spread, work: (gate: Gate) => Promise<void>): Promise<void> {
  const sopsDir = writeSops(makeRules(RULES, spread));
  const gate = new Gate({ sopsDir }, new GateClient());
  try {
    await work(gate);
  } finally {
    await gate.close();
    rmSync(sopsDir, { recursive: true });
  }
}

async function compareWithLoop(gate: Gate, spread: Spread): Promise<void> {
  const isBlocked = regExpLoop(makeRules(RULES, spread));
  const loop: number[] = [];
  const guard: number[] = [];
  for (let round = 0; round < ROUNDS; round += 1) {
    const calls = makeCalls(CALLS_A_ROUND, spread, round * CALLS_A_ROUND);
    let disagreements = 0;
    loop.push(await microsecondsEach(calls.length, () => (disagreements = calls.filter(isBlocked).length)));
    guard.push(
      await microsecondsEach(calls.length, async () => {
        for (const { tool, input } of calls) {
          try {
            await gate.guard(tool, input);
          } catch (error) {
            if (!(error instanceof IntuticGateRefusal)) throw error;
            disagreements -= 1;
          }
        }
      }),
    );
    if (disagreements !== 0) throw new Error('The gate and the loop refused different numbers of calls.');
  }
  const perSecond = (times: number[]): string => Math.round(1e6 / median(times)).toLocaleString('en');
  row(spread, perSecond(loop), perSecond(guard), `${(median(loop) / median(guard)).toFixed(1)}×`);
}

function importMs(subpath: string): number {
  const url = JSON.stringify(new URL(`../library/${subpath}.js`, import.meta.url));
  const script = `const start = performance.now(); await import(${url}); console.log(performance.now() - start);`;
  const once = (): number => Number(execFileSync(process.execPath, ['--input-type=module', '--eval', script]));
  return median(Array.from({ length: 5 }, once));
}

/** Calls the tool as Mastra has assembled it for a run, which leaves out the model loop and its noise. */
async function compareMastraCalls(gate: Gate): Promise<void> {
  process.env.MASTRA_TELEMETRY_DISABLED = '1';
  const [{ Agent }, { createTool }, { z }] = await Promise.all([
    import('@mastra/core/agent'),
    import('@mastra/core/tools'),
    import('zod'),
  ]);
  const inputSchema = z.object({ command: z.string() });
  const shell = createTool({
    id: 'shell',
    description: 'Does nothing',
    inputSchema,
    execute: () => Promise.resolve('ok'),
  });
  const unused = (): never => {
    throw new Error('The benchmark calls no model.');
  };
  const model = { specificationVersion: 'v2', provider: 'none', modelId: 'none', supportedUrls: {} } as const;
  const config = { id: 'ops', name: 'ops', instructions: '', tools: { shell } };
  const agent = (hooks?: ReturnType<typeof intuticHooks>): InstanceType<typeof Agent> =>
    new Agent({ ...config, model: { ...model, doGenerate: unused, doStream: unused }, hooks });

  const subjects = [
    { name: 'no gate', agent: agent() },
    { name: '`intuticHooks`', agent: agent(intuticHooks({ gate })) },
    { name: '`governAgent`', agent: governAgent(agent(), { gate }) },
  ].map((subject) => ({ ...subject, times: [] as number[] }));

  let serial = 0;
  for (let round = 0; round < ROUNDS; round += 1) {
    for (const { name, agent, times } of subjects) {
      const execute = (await agent.getToolsForExecution({})).shell?.execute ?? unused;
      const probe: unknown = await execute({ command: 'rm -rf /' }, { toolCallId: 'call', messages: [] });
      if ((probe === 'ok') !== (name === 'no gate')) throw new Error(`The subject ${name} is not what its name says.`);
      const calls = makeCalls(AGENT_CALLS_A_ROUND, 'one tool', (serial += AGENT_CALLS_A_ROUND));
      times.push(
        await microsecondsEach(calls.length, async () => {
          for (const { input } of calls) await execute(input, { toolCallId: 'call', messages: [] });
        }),
      );
    }
  }
  const bare = median(subjects[0]?.times ?? []);
  for (const { name, times } of subjects) row(name, median(times).toFixed(0), (median(times) - bare).toFixed(0));
}

table('1,000 rules on', 'RegExp loop, calls a second', '`Gate.guard`, with the baseline', 'Ratio');
for (const spread of ['many tools', 'no lookaheads', 'one tool'] as const)
  await withGate(spread, (gate) => compareWithLoop(gate, spread));

table('Import', 'ms');
for (const subpath of ['gate', 'trueforge', 'mastra'])
  row(`\`trueforge-bridge/${subpath}\``, importMs(subpath).toFixed(0));

table('A Mastra call to a shell tool, 1,000 rules', 'µs', 'Added, µs');
await withGate('many tools', compareMastraCalls);
