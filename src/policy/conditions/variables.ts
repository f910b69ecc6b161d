import { EFFECT_NAMES, type EffectName } from '../call.js';
import type { Effects } from '../effects/effects.js';
import type { Found } from '../effects/found.js';
import type { Facts } from '../rules/facts.js';

export function effectNamed(effects: Effects, name: EffectName): Found<string> {
  if (name !== 'sql' && name !== 'sql_kinds') return effects[name];
  const { items, unknown } = effects.sql;
  return { items: items.flatMap(({ text, kinds }) => (name === 'sql' ? text : kinds)), unknown };
}

/** `effects` in a condition. Each list is read when it is asked for, and one that may be incomplete is an error. */
export class EffectLists {
  constructor(readonly facts: Facts) {}
}

for (const name of EFFECT_NAMES) {
  Object.defineProperty(EffectLists.prototype, name, {
    get(this: EffectLists): readonly string[] {
      const assumed = this.facts.call.assumedEffects?.[name];
      if (assumed) return assumed;
      const { items, unknown } = effectNamed(this.facts.effects, name);
      if (unknown !== undefined) throw new Error(`effects.${name} cannot be checked: ${unknown}`);
      return items;
    },
  });
}

function unknown(what: string): never {
  throw new Error(`${what} not known here`);
}

export interface Defaults {
  /** What `user` is where it is not known, in place of an error. */
  readonly unknownUser?: null;
}

/**
 * What an expression sees. To read a fact that the adapter lacks is an error, which leaves a condition in doubt unless
 * its other parts decide it.
 */
export class Variables {
  readonly #facts: Facts;
  readonly #defaults: Defaults;
  readonly #reading: number;
  #input?: Map<string, unknown>;

  /** `reading` picks one of the call's `inputs`. */
  constructor(facts: Facts, defaults: Defaults = {}, reading = 0) {
    this.#reading = reading;
    this.#facts = facts;
    this.#defaults = defaults;
  }

  get tool(): string {
    return this.#facts.call.tool;
  }

  get server(): string | null {
    return this.#facts.call.server;
  }

  get agent(): string | null {
    return this.#facts.call.agent;
  }

  /** The library takes an object with a `constructor` field for an instance of some class. */
  get input(): Map<string, unknown> {
    return (this.#input ??= new Map(Object.entries(this.#facts.inputs[this.#reading]!)));
  }

  get user(): string | null {
    return this.#facts.call.user || (this.#defaults.unknownUser === null ? null : unknown('the user is'));
  }

  get groups(): readonly string[] {
    return this.#facts.call.groups ?? unknown("the user's groups are");
  }

  get now(): Date {
    return new Date(this.#facts.call.now ?? unknown('the time is'));
  }

  get effects(): EffectLists {
    return new EffectLists(this.#facts);
  }
}
