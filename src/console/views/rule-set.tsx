import type { VNode } from 'preact';
import type { RuleSet } from '../../journal/rule-events.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { closePanel } from '../data/route.js';
import { counted } from '../format.js';
import { Dialog } from '../parts/dialog.js';
import { Time } from '../parts/labels.js';
import { Facts } from '../parts/layout.js';
import { Loaded } from '../parts/states.js';
import { Text } from '../parts/text.js';

const Source = ({ name, text }: { name: string; text: string }): VNode => (
  <section class="source">
    <h3>
      <Text of={name} />
    </h3>
    <pre>
      <Text
        multiline
        of={text
          .replace(/^\ufeff/, '')
          .replaceAll('\r\n', '\n')
          .trimEnd()}
      />
    </pre>
  </section>
);

const lineOf = ({ from, id, effect, text, when }: RuleSet['other_rules'][number]): string =>
  `${id} (${from}, ${effect})\n  ${text}${when ? `\n  when: ${when}` : ''}`;

/** The rules that a `policy_hash` stands for, as the journal recorded them. */
export function RuleSetPanel({ hash, inForce }: { hash: string; inForce?: string | null }): VNode {
  const recorded = useResource(() => get<RuleSet>(`rules/${encodeURIComponent(hash)}`), []);
  return (
    <Dialog title="Recorded rules" onClose={closePanel}>
      <Loaded of={recorded}>
        {({ at, files, other_rules }) => (
          <>
            {inForce && (
              <p class={`notice ${inForce === hash ? 'good' : 'wait'}`}>
                {inForce === hash ? 'These rules are in force now.' : 'These are not the rules that are in force now.'}
              </p>
            )}
            <Facts of={{ 'First used': <Time at={at} />, Hash: <Text class="mono" of={hash} /> }} />
            {files.map((file) => (
              <Source {...file} />
            ))}
            {other_rules.length > 0 && (
              <details open={files.length === 0}>
                <summary>{counted(other_rules.length, 'rule')} that no file spells out</summary>
                <Source name="The baseline, packs and others" text={other_rules.map(lineOf).join('\n')} />
              </details>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
