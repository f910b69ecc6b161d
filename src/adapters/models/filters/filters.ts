import { messageOf } from '../../../util/errors.js';
import { cutText, maskText } from '../../../core/input/mask.js';
import { contextJson, type FilterContext, type FilterObjection, type Filters } from './context.js';
import { type Filter, nameOf } from './folder.js';
import type { Pool } from './pool.js';

const MAX_TEXT = 1000;

/** A filter sees raw arguments, and may repeat them. */
const safeText = (text: string): string => cutText(maskText(text), MAX_TEXT);

function worded({ effect, filter, reason }: FilterObjection): FilterObjection {
  const text =
    effect === 'failed'
      ? `The filter ${filter} reached no verdict: ${reason}.`
      : reason || `The filter ${filter} refused it.`;
  return { effect, filter, reason: safeText(text) };
}

/** The filters in force. */
export class FilterChain implements Filters {
  #filters: readonly Filter[] = [];

  constructor(
    private readonly pool: Pool,
    private readonly onLog: (filter: string, text: string) => void,
  ) {}

  get any(): boolean {
    return this.#filters.length > 0;
  }

  use(filters: readonly Filter[]): void {
    this.#filters = filters;
    if (this.any) this.pool.warmUp();
  }

  async judge(context: FilterContext): Promise<FilterObjection | undefined> {
    if (!this.any) return undefined;
    // Nobody knows what it would have stopped.
    const missing = this.#filters.find(({ module }) => !module);
    if (missing) return worded({ effect: 'failed', filter: nameOf(missing), reason: 'it does not load' });

    const filters = this.#filters.map((filter) => ({ name: nameOf(filter), module: filter.module! }));
    try {
      const { objection, logs } = await this.pool.run({ filters, context: contextJson(context) });
      for (const { filter, text } of logs) this.onLog(filter, safeText(text));
      return objection && worded(objection);
    } catch (error) {
      return worded({ effect: 'failed', filter: filters[0]!.name, reason: messageOf(error) });
    }
  }
}
