import { useState } from 'preact/hooks';
import { MAX_REASON_LENGTH } from '../../journal/control-events.js';
import { count } from '../format.js';
import { useShared } from './shared.js';

const PREFIX = 'note/';

/** A reason or note that is being typed. */
export interface Note {
  readonly value: string;
  readonly onChange: (value: string) => void;
  /** Sends the text, and forgets it once that has worked. It rejects, in plain words, a text that would be refused. */
  readonly send: <Reply>(request: (text: string | undefined) => Promise<Reply>) => Promise<Reply>;
}

/** The tab keeps the text for its `subject` and its author, so that it outlasts a visit to another view. */
export function useNote(subject: string, { required = false } = {}): Note {
  const key = `${PREFIX}${JSON.stringify([useShared().me.name, subject])}`;
  const [, redraw] = useState({});
  const value = sessionStorage.getItem(key) ?? '';

  function onChange(typed: string): void {
    if (typed) sessionStorage.setItem(key, typed);
    else sessionStorage.removeItem(key);
    redraw({});
  }
  async function send<Reply>(request: (text: string | undefined) => Promise<Reply>): Promise<Reply> {
    const text = sessionStorage.getItem(key)?.trim() ?? '';
    if (required && !text) throw new Error('Write a few words first. They go on the record.');
    if (text.length > MAX_REASON_LENGTH)
      throw new Error(`That is ${count(text.length)} characters. Shorten it to ${count(MAX_REASON_LENGTH)} or fewer.`);
    const reply = await request(text || undefined);
    onChange('');
    return reply;
  }
  return { value, onChange, send };
}

export function forgetNotes(): void {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}
