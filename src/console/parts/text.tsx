import type { VNode } from 'preact';
import { NOT_TEXT, printable } from '../../util/printable.js';

/** Past this many, hidden characters are still spelled out, but with no element for each. */
const MAX_MARKS = 500;

const keepingLayout = (text: string): string => text.replace(/[^\n\t]+/g, printable);

function marked(source: string, spell: (text: string) => string): (string | VNode)[] {
  const pieces: (string | VNode)[] = [];
  let from = 0;
  for (const { 0: run, index } of source.matchAll(NOT_TEXT)) {
    if (pieces.length >= 2 * MAX_MARKS) break;
    const spelled = spell(run);
    if (spelled === run) continue;
    pieces.push(source.slice(from, index), <mark title="Hidden characters">{spelled}</mark>);
    from = index + run.length;
  }
  return [...pieces, spell(source.slice(from))];
}

/** Text from outside. What a page would hide or obey is spelled out and marked, and it cannot reorder its neighbours. */
export const Text = ({ of, multiline, class: look }: { of: string; multiline?: boolean; class?: string }): VNode => (
  <bdi dir="ltr" class={look}>
    {marked(of, multiline ? keepingLayout : printable)}
  </bdi>
);
