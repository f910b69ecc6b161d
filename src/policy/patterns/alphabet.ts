export type CharacterTest = (code: number) => boolean;

/** Gives one small number to all the characters that a pattern cannot tell apart, which keeps its automaton small. */
export class Alphabet {
  /** By character code. Zero means not yet seen. */
  private symbols = new Uint16Array(128);
  private readonly bySignature = new Map<string, number>();

  constructor(private readonly tests: readonly CharacterTest[]) {}

  symbolOf(code: number): number {
    return this.symbols[code] || this.classify(code);
  }

  private classify(code: number): number {
    if (code >= this.symbols.length) this.symbols = new Uint16Array(0x10000);
    let signature = '';
    for (const test of this.tests) signature += test(code) ? '1' : '0';
    const symbol = this.bySignature.get(signature) ?? this.bySignature.size + 1;
    this.bySignature.set(signature, symbol);
    return (this.symbols[code] = symbol);
  }
}
