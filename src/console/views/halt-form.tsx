import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HaltScope } from '../../core/holds/controls.js';
import type { HaltReply } from '../../core/holds/halt-targets.js';
import { scopeName, whyNotLifted } from '../../core/holds/halts.js';
import type { Halt } from '../../journal/control-events.js';
import { NO_SESSION } from '../../journal/events.js';
import { similar } from '../../policy/suggest.js';
import type { List } from '../../service/api/input.js';
import type { Names, SessionItem } from '../../service/api/replies.js';
import { get, post } from '../data/api.js';
import { useAction, useResource } from '../data/hooks.js';
import { useNote } from '../data/note.js';
import { closeForm, openForm, type Route } from '../data/route.js';
import { actorOf, useShared } from '../data/shared.js';
import { Dialog } from '../parts/dialog.js';
import { Choice, Input } from '../parts/fields.js';
import { Failure } from '../parts/states.js';
import { Text } from '../parts/text.js';

type Reach = keyof HaltScope | 'all';

const REACHES = [
  ['session_id', 'One session'],
  ['agent', 'One agent'],
  ['all', 'Everything'],
] as const;
const OFFERED = 12;

interface Known {
  readonly name: string;
  readonly about?: string;
}

async function knownNames(reach: keyof HaltScope): Promise<Known[]> {
  if (reach === 'agent') return (await get<Names>('names')).agents.map((name) => ({ name })).reverse();
  const { data } = await get<List<SessionItem>>('sessions', { limit: 50 });
  return data
    .filter(({ session_id }) => session_id !== NO_SESSION)
    .map(({ session_id, agent, user, member }) => ({
      name: session_id,
      about: [agent, user ?? member].filter(Boolean).join(', '),
    }));
}

/** A field with the names that the bridge has seen, narrowed by what is typed. Any other name can still be halted. */
function NamePicker({
  reach,
  value,
  onChange,
}: {
  reach: keyof HaltScope;
  value: string;
  onChange: (name: string) => void;
}): VNode {
  const known = useResource(() => knownNames(reach), [reach]).value;
  const typed = value.trim().toLowerCase();
  const names = known?.map(({ name }) => name) ?? [];
  const near = similar(typed, names);
  const offered = known?.filter(
    ({ name, about }) => `${name} ${about ?? ''}`.toLowerCase().includes(typed) || near.includes(name),
  );
  const isUnseen = reach === 'agent' && known && typed && !names.some((name) => name.toLowerCase() === typed);
  return (
    <>
      <Input
        required
        label={reach === 'agent' ? "The agent's name" : "The session's id"}
        value={value}
        onChange={onChange}
      />
      <div class="known" role="group" aria-label="Known names">
        {offered?.slice(0, OFFERED).map(({ name, about }) => (
          <button type="button" aria-pressed={name === value} onClick={() => onChange(name)}>
            <Text of={name} /> {about && <Text class="muted" of={about} />}
          </button>
        ))}
      </div>
      {isUnseen && (
        <p class="notice wait" role="status">
          The bridge has seen no agent of this name, so the halt would stop nothing yet.
        </p>
      )}
    </>
  );
}

interface Asking {
  readonly word: Halt['event'];
  /** Absent while the person is yet to choose one. */
  readonly scope?: HaltScope;
}

function Confirm({ word, scope, onClose }: Asking & { onClose: () => void }): VNode {
  const { waiting } = useShared();
  const [reach, setReach] = useState<Reach>('session_id');
  const [name, setName] = useState('');
  const reason = useNote(`${word} ${scope ? scopeName(scope) : ''}`);
  const { busy, error, run } = useAction();
  const verb = word === 'halt' ? 'Halt' : 'Unhalt';

  function submit(event: Event): void {
    event.preventDefault();
    const chosen = scope ?? (reach === 'all' ? {} : { [reach]: name.trim() });
    run(async () => {
      if (!scope && reach !== 'all' && !name.trim()) throw new Error('Choose what to halt, or type its name.');
      const { warning } = await reason.send((text) => post<HaltReply>(word, { ...chosen, reason: text }));
      waiting.reload();
      if (warning) throw new Error(warning);
      onClose();
    });
  }
  return (
    <Dialog title={scope ? <Text of={`${verb} ${scopeName(scope)}`} /> : 'Emergency stop'} onClose={onClose}>
      <form class="stack" onSubmit={submit} noValidate>
        <p>
          {word === 'halt'
            ? 'Until someone unhalts it, every call is denied, and so are those that wait now.'
            : 'Its calls will be judged by the rules again.'}
        </p>
        {!scope && (
          <div>
            <Choice<Reach>
              label="What to halt"
              value={reach}
              options={REACHES}
              onChange={(to) => (setReach(to), setName(''))}
            />
          </div>
        )}
        {!scope && reach !== 'all' && <NamePicker reach={reach} value={name} onChange={setName} />}
        <Input label="Reason, for the record (optional)" {...reason} />
        <Failure error={error} />
        <div>
          <button class={word === 'halt' ? 'bad' : 'primary'} disabled={busy}>
            {verb} now
          </button>
        </div>
      </form>
    </Dialog>
  );
}

/** In an address, a scope is `all`, `agent:NAME` or `session:ID`. With any other text the person chooses one. */
const scopeText = ({ agent, session_id }: HaltScope): string =>
  agent !== undefined ? `agent:${agent}` : session_id !== undefined ? `session:${session_id}` : 'all';

function scopeIn(text: string): HaltScope | undefined {
  const [, kind, name] = /^(agent|session):(.+)$/s.exec(text) ?? [];
  if (kind) return kind === 'agent' ? { agent: name } : { session_id: name };
  return text === 'all' ? {} : undefined;
}

/** The form that the address asks for, if any. */
export function HaltForm({ params }: Route): VNode | null {
  const { me } = useShared();
  const word = params.halt ? 'halt' : 'unhalt';
  const scope = scopeIn(params[word] ?? '');
  if (!me.mayApprove || !(scope ?? params.halt)) return null;
  return <Confirm key={`${word} ${params[word]}`} word={word} scope={scope} onClose={() => closeForm(word)} />;
}

/** With `lifts`, it lifts that halt, or says why this viewer cannot. */
export function HaltButton({ scope, lifts }: { scope?: HaltScope; lifts?: Halt }): VNode | null {
  const { me } = useShared();
  if (!me.mayApprove) return null;
  if (!lifts)
    return (
      <button type="button" class="bad" onClick={() => openForm('halt', scope ? scopeText(scope) : 'choose')}>
        Halt…
      </button>
    );
  return whyNotLifted(lifts, actorOf(me), me.isAdmin) ? (
    <span class="muted small">Only an admin can lift a halt that someone else has set.</span>
  ) : (
    <button type="button" onClick={() => openForm('unhalt', scopeText(lifts))}>
      Unhalt…
    </button>
  );
}
