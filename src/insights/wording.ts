// What findings and the console both say about a request or a result.
import type { Trace } from '../journal/proxy-events.js';
import type { Sign } from '../scanning/injection/signs.js';
import { dollars } from './spend/dollars.js';

const SIGN_WORDS: Partial<Record<string, string>> = {
  override: 'overrides earlier instructions',
  prompt_leak: 'asks for the system prompt',
  new_role: 'gives the model a new role',
  bypass: 'tells the model to drop its safeguards',
  forged_boundary: 'poses as another message',
  addresses_model: 'speaks to the model',
  concealment: 'asks to keep something from the user',
  hidden_text: 'holds hidden text',
  steers_reply: "steers the model's reply",
} satisfies Record<Sign, string>;

export const plantedText = (place: string, signs: readonly string[]): string =>
  `${place} shows signs of planted instructions: it ${signs.map((sign) => SIGN_WORDS[sign] ?? sign).join(', and ')}.`;

export function shortfallText({ shortfall }: Pick<Trace, 'shortfall'>): string {
  if (!shortfall) return 'A budget had too little left.';
  const { period, account, left_usd, limit_usd, asked_usd } = shortfall;
  return `The ${period} budget of ${account} had ${dollars(left_usd)} left of ${dollars(limit_usd)}, and the request could have cost ${dollars(asked_usd)}.`;
}
