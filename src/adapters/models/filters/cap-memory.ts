const PAGE_BYTES = 65_536;
const MAX_PAGES = 256;
const MAX_TABLES = 4;
const MAX_TABLE_SLOTS = 100_000;

const HEADER_BYTES = 8;
const SECTIONS = { type: 1, table: 4, memory: 5 };
const FUNCTION_TYPE = 0x60;
/** The number types, v128, funcref and externref. */
const PLAIN_TYPES = new Set([0x7f, 0x7e, 0x7d, 0x7c, 0x7b, 0x70, 0x6f]);
const HAS_MAXIMUM = 1;

class Cursor {
  at = 0;

  constructor(readonly bytes: Uint8Array) {}

  byte(): number {
    return this.bytes[this.at++] ?? 0;
  }

  /** Unsigned LEB128. */
  number(): number {
    const byte = this.byte();
    return byte < 0x80 ? byte : byte - 0x80 + 0x80 * this.number();
  }

  take(length: number): Uint8Array {
    return this.bytes.subarray(this.at, (this.at += length));
  }
}

const encode = (value: number): number[] => (value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...encode(value >>> 7)]);

const unsupported = (what: string): Error => new Error(`it uses ${what}, which filters may not`);

function plainType(section: Cursor): number {
  const type = section.byte();
  if (!PLAIN_TYPES.has(type)) throw unsupported('typed references');
  return type;
}

/** Structs and arrays would live on the heap, outside the memory that is capped. */
function refuseHeapTypes(section: Cursor): void {
  for (let types = section.number(); types > 0; types--) {
    if (section.byte() !== FUNCTION_TYPE) throw unsupported('garbage-collected types');
    for (let parameters = section.number(); parameters > 0; parameters--) plainType(section);
    for (let results = section.number(); results > 0; results--) plainType(section);
  }
}

function cappedLimits(section: Cursor, cap: number, tooLarge: string): number[] {
  const flags = section.byte();
  if (flags > HAS_MAXIMUM) throw unsupported('shared or 64-bit memory');
  const initial = section.number();
  const maximum = flags === HAS_MAXIMUM ? section.number() : cap;
  if (initial > cap) throw new Error(tooLarge);
  return [HAS_MAXIMUM, ...encode(initial), ...encode(Math.min(maximum, cap))];
}

function cappedTables(section: Cursor): number[] {
  const count = section.number();
  if (count > MAX_TABLES) throw unsupported(`more than ${MAX_TABLES} tables`);
  const tables = Array.from({ length: count }, () => [
    plainType(section),
    ...cappedLimits(section, MAX_TABLE_SLOTS, `it has a table of over ${MAX_TABLE_SLOTS} slots`),
  ]);
  return [count, ...tables.flat()];
}

function cappedMemory(section: Cursor): number[] {
  if (section.number() !== 1) throw unsupported('more than one memory');
  const tooLarge = `it starts with over ${(MAX_PAGES * PAGE_BYTES) / 2 ** 20} MiB of memory`;
  return [1, ...cappedLimits(section, MAX_PAGES, tooLarge)];
}

/**
 * A valid module, rewritten so that its memory and tables declare a maximum within the caps. The engine then refuses
 * to grow them further: it has no other way to limit a memory that a module defines itself.
 */
export function capMemory(bytes: Uint8Array): Uint8Array {
  const module = new Cursor(bytes);
  const parts = [module.take(HEADER_BYTES)];
  while (module.at < bytes.length) {
    const id = module.byte();
    let body = module.take(module.number());
    if (id === SECTIONS.type) refuseHeapTypes(new Cursor(body));
    if (id === SECTIONS.table) body = Uint8Array.from(cappedTables(new Cursor(body)));
    if (id === SECTIONS.memory) body = Uint8Array.from(cappedMemory(new Cursor(body)));
    parts.push(Uint8Array.of(id, ...encode(body.length)), body);
  }
  return Buffer.concat(parts);
}
