import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { printable } from '../../util/printable.js';

const TYPING_MS = 250;
const MAX_SEARCH_LENGTH = 500;

interface Field<Value = string> {
  readonly label: string;
  readonly value: Value;
  readonly onChange: (value: Value) => void;
}

/** Reports its text once the typing stops. */
export function Search({ label, value, onChange }: Field): VNode {
  const [typed, setTyped] = useState(value);
  useEffect(() => setTyped(value), [value]);
  useEffect(() => {
    if (typed === value) return;
    const timer = setTimeout(() => onChange(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <input
      type="search"
      aria-label={label}
      aria-keyshortcuts="/"
      placeholder={label}
      spellcheck={false}
      maxLength={MAX_SEARCH_LENGTH}
      value={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

export const Input = ({ label, value, onChange, required }: Field & { required?: boolean }): VNode => (
  <label class="field">
    {label}
    <input
      autocomplete="off"
      required={required}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  </label>
);

/** Each option is a value and its label. */
type Choosing<Value> = Field<Value> & { readonly options: readonly (readonly [Value, string])[] };

export const Choice = <Value extends string>({ label, value, options, onChange }: Choosing<Value>): VNode => (
  <div class="choice" role="group" aria-label={label}>
    {options.map(([option, text]) => (
      <button type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
        {text}
      </button>
    ))}
  </div>
);

export const Select = ({ label, value, options, onChange }: Choosing<string>): VNode => (
  <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
    {options.map(([option, text]) => (
      <option value={option}>{printable(text)}</option>
    ))}
  </select>
);
