import { parse, type SyntaxNode } from 'unbash';
import { Budget, MAX_DEPTH } from './budget.js';

/** Counts each character that the parser looks at. */
class MeteredText extends String {
  constructor(
    private readonly text: string,
    private readonly budget: Budget,
  ) {
    super(text);
  }

  override charCodeAt(index: number): number {
    this.budget.spendParserStep();
    return this.text.charCodeAt(index);
  }

  /** The inherited one converts `this` at every call, which is slow. */
  override slice(start?: number, end?: number): string {
    return this.text.slice(start, end);
  }
}

/** Text with none of these has nothing for the parser to look ahead for, and counting would double its time. */
const OPENS = /[$`([{<]/;

/**
 * The parser scans to the end of the text for each substitution that is left open, and has no limit of its own. So its
 * steps are charged to `budget`, both now and when it is later asked for the parts of a word.
 */
export const parseWithin = (text: string, budget: Budget): SyntaxNode =>
  parse(OPENS.test(text) ? (new MeteredText(text, budget) as unknown as string) : text);

/** Whether a shell might accept the text. One that is too costly to tell might be accepted. */
export function mayBeLine(text: string): boolean {
  try {
    const script = parseWithin(text, new Budget());
    return script.type !== 'Script' || !script.errors?.length;
  } catch {
    return true;
  }
}

/** The start of a line that was too costly to parse, up to where it may have nested too deeply. */
export function shallowStart(text: string): string {
  let opened = 0;
  for (const { index } of text.matchAll(/[$<>]\(|\$\{|<</g)) if (++opened > MAX_DEPTH) return text.slice(0, index);
  return '';
}
