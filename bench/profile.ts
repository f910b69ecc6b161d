// Where an approval's CPU time goes, and how fast a bridge could be that did nothing but its three requests.
import type { Profiler } from 'node:inspector';
import { chainOf, staged, type Throughput, throughput } from './support/scene.js';
import type { SubjectName } from './support/subject.js';

const ROUNDS = Number(process.argv[2] ?? 3);
const SUBJECTS: [SubjectName, string][] = [
  ['plain', 'The plain bridge'],
  ['requests', 'Three requests through undici, and nothing else'],
  ['bridge', 'trueforge-bridge'],
];

/** By the path of a function's file. Time in Node's own code goes to the nearest caller that is listed. */
const PARTS: Record<string, RegExp> = {
  'undici, with its calls into Node': /node_modules\/undici\//,
  'Parsing and checking replies':
    /node_modules\/(zod|eventsource)|src\/(util\/http|adapters\/trueforge\/(api|transcript)|integrations\/intutic)\//,
  'Journal and log':
    /node_modules\/(libsql|kysely|pino|sonic-boom|prom-client)\/|src\/(journal|integrations\/telemetry)\//,
  'Rules and masking': /node_modules\/unbash\/|src\/(core\/input|policy|scanning\/secrets)\//,
  'Detectors and reports': /src\/(insights|scanning\/injection)\//,
  'RxJS and the operators': /node_modules\/rxjs\/|dist\/(streams|operators)\//,
  'Session state and records': /dist\/src\//,
};
const UNLISTED = new Map([
  ['(garbage collector)', 'Garbage collection'],
  ['(idle)', 'Idle'],
]);
const NODE = "Node's sockets, streams and HTTP parser";

function sharesOf({ nodes, samples = [] }: Profiler.Profile): [part: string, share: number][] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const partOf = new Map<number, string>();
  function assign(id: number, ofCaller: string): void {
    const { callFrame, children = [] } = byId.get(id)!;
    const own = Object.keys(PARTS).find((part) => PARTS[part]!.test(callFrame.url));
    const part = own ?? UNLISTED.get(callFrame.functionName) ?? ofCaller;
    partOf.set(id, part);
    for (const child of children) assign(child, part);
  }
  assign(nodes[0]!.id, NODE);

  const busy = samples.map((id) => partOf.get(id)!).filter((part) => part !== 'Idle');
  const shares = new Map<string, number>();
  for (const part of busy) shares.set(part, (shares.get(part) ?? 0) + 1 / busy.length);
  return [...shares].sort(([, a], [, b]) => b - a);
}

const runs = SUBJECTS.map((): Throughput[] => []);
for (let round = 0; round < ROUNDS; round++) {
  for (const [index, [name]] of SUBJECTS.entries())
    runs[index]!.push(await staged(name, 1000, [chainOf()], throughput));
}
const medians = runs.map((each) => each.toSorted((a, b) => a.rate - b.rate)[ROUNDS >> 1]!);
console.log('| Subject | Approvals a second | Against plain | CPU for each (µs) |\n| --- | --- | --- | --- |');
for (const [index, { rate, cpuUs }] of medians.entries()) {
  const ratio = rate / medians[0]!.rate;
  console.log(`| ${SUBJECTS[index]![1]} | ${rate.toFixed(0)} | ${ratio.toFixed(2)}× | ${cpuUs.toFixed(0)} |`);
}

const profile = await staged('unbundled', 1000, [chainOf()], async (scene) => {
  await scene.subject.ask('startProfile');
  await throughput(scene);
  return scene.subject.ask('stopProfile');
});
console.log("\n| Part | Share of the daemon's main thread |\n| --- | --- |");
for (const [part, share] of sharesOf(profile)) console.log(`| ${part} | ${(100 * share).toFixed(1)}% |`);
