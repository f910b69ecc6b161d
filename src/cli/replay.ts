import { Command } from 'commander';
import colors from 'picocolors';
import { replay } from '../../streams/replay.js';
import { derive } from '../insights/findings/derive.js';
import type { Finding } from '../insights/findings/finding.js';
import { DEFAULT_LIMITS, parseLimits } from '../insights/findings/limits.js';
import { emptyMemory } from '../insights/findings/memory.js';
import { localGatekeeper } from '../core/gatekeeper.js';
import type { Alert, JournalEvent, Observed, Verdict } from '../journal/events.js';
import { compilePolicy } from '../policy/compile.js';
import { loadSopsOrThrow } from '../policy/sop-folder.js';
import { readRecordings } from '../tools/recordings/read.js';
import { printable } from '../util/printable.js';
import { note, printJson, printLine } from './terminal/output.js';
import { counted } from './terminal/text.js';
import { type Who, withUser } from './options/caller-options.js';
import { sopsDir, sopsOption } from './options/sops-option.js';
import { eventLine } from './terminal/verdict-line.js';

interface ReplayOptions extends Who {
  readonly sops?: string;
  readonly limit?: string[];
  readonly json?: boolean;
}

/** What the rules said and what passed them by. How each pause then ended is in the recording already. */
function isShown(event: JournalEvent): event is Verdict | Observed | Alert {
  if (event.event === 'alert') return event.type === 'UNKNOWN_PAUSE_SHAPE';
  return event.event === 'observed' || (event.event === 'verdict' && !event.settled_by);
}

const findingLine = ({ at, session_id, type, severity, description }: Finding): string =>
  `${colors.dim(at)}  ${colors.magenta('finding')}  ${printable(`${session_id}  [${type}, ${severity}] ${description}`)}`;

async function replayFiles(files: string[], { sops, limit = [], json, ...who }: ReplayOptions): Promise<void> {
  const memory = emptyMemory({ saved: false });
  memory.limits.put('', { ...DEFAULT_LIMITS, ...parseLimits(limit) });
  const dir = sopsDir(sops);
  if (dir === undefined) note('No rules folder was found, so only the baseline applies. Name one with --sops.');
  const gate = localGatekeeper(compilePolicy({ local: loadSopsOrThrow(dir), baseline: true }));
  const events = readRecordings(files.length > 0 ? files : ['-'], (file, count) =>
    note(`${file}: skipped ${count} ${count === 1 ? 'line that holds' : 'lines that hold'} no event.`),
  );

  const counts = { allow: 0, deny: 0, hold: 0, observed: 0, finding: 0 };
  let seq = 0;
  for await (const { event } of replay(events, gate, who)) {
    if (isShown(event)) {
      if (event.event !== 'alert') counts[event.event === 'verdict' ? event.decision : event.event]++;
      await (json ? printJson(event) : printLine(eventLine(event)));
    }
    for (const derived of derive(memory, { seq: ++seq, event })) {
      if (derived.event !== 'finding') continue;
      counts.finding++;
      await (json ? printJson(derived) : printLine(findingLine(derived)));
    }
  }
  const { allow, deny, hold, observed, finding } = counts;
  const found = finding > 0 ? ` ${counted(finding, 'finding')}.` : '';
  if (!json) await printLine(`${allow} allowed, ${deny} denied, ${hold} held; ${observed} ran with no pause.${found}`);
}

export const command = withUser(new Command('replay'))
  .description('Judge the tool calls in saved TrueForge events, offline and without recording anything')
  .argument('[files...]', 'SSE captures, event pages or JSON lines; - or none reads stdin')
  .addOption(sopsOption())
  .option('--agent <name>', "the agent's name, for rules with roles (recordings do not name it)")
  .option(
    '--limit <name=value>',
    'change a threshold for findings, such as session_usd=5',
    (pair, pairs: string[] = []) => [...pairs, pair],
  )
  .option('--json', 'print one JSON object per line')
  .action(replayFiles);
