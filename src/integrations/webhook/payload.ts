import { cutText } from '../../core/input/mask.js';
import { printable } from '../../util/printable.js';
import type { Notice } from './notice.js';

/** Slack refuses a whole message if one section is longer. */
const MAX_SECTION_LENGTH = 3000;
const CUT_MARK = '… (cut short: read the rest in the console before you act)';
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** `plain_text` has no markup, and with these three escaped it can name no channel, person or link. */
function section(text: string): object {
  const safe = printable(text).replace(/[&<>]/g, (character) => ENTITIES[character]!);
  const fitted =
    safe.length <= MAX_SECTION_LENGTH
      ? safe
      : cutText(safe, MAX_SECTION_LENGTH - CUT_MARK.length).replace(/&[a-z]{0,3}$/, '') + CUT_MARK;
  return { type: 'section', text: { type: 'plain_text', text: fitted, emoji: false } };
}

const linkSection = (link: string): object => ({
  type: 'section',
  text: { type: 'mrkdwn', text: `<${link}|Open it in the console>` },
});

/** One body for both kinds of receiver: `type`, `timestamp` and `data` are for programs, and the rest is for Slack. */
export const payloadOf = ({ type, timestamp, data, headline, details, link }: Notice): object => ({
  type,
  timestamp,
  data,
  // Chat services read this as markup, so it holds nothing from outside.
  text: link === undefined ? headline : `${headline} ${link}`,
  blocks: [...[headline, ...details].map(section), ...(link === undefined ? [] : [linkSection(link)])],
  unfurl_links: false,
  unfurl_media: false,
});
