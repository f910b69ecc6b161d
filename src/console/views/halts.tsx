import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HaltReply } from '../../core/holds/halt-targets.js';
import type { Halt } from '../../journal/control-events.js';
import { post } from '../data/api.js';
import { useAction } from '../data/hooks.js';
import { useShared } from '../data/shared.js';
import { Dialog } from '../parts/dialog.js';
import { Choice, Input } from '../parts/fields.js';
import { Badge, Time } from '../parts/labels.js';
import { Card } from '../parts/layout.js';
import { Failure } from '../parts/states.js';
import { Text } from '../parts/text.js';

type Scope = Pick<Halt, 'session_id' | 'agent'>;
type Reach = keyof Scope | 'all';

const REACHES = [
  ['session_id', 'One session'],
  ['agent', 'One agent'],
  ['all', 'Everything'],
] as const;

export const scopeText = ({ session_id, agent }: Scope): string =>
  [session_id && `session ${session_id}`, agent && `agent ${agent}`].filter(Boolean).join(' of ') || 'everything';

interface Asking {
  readonly word: Halt['event'];
  /** Absent while the person is yet to choose one. */
  readonly scope?: Scope;
  readonly onClose: () => void;
}

function Confirm({ word, scope, onClose }: Asking): VNode {
  const { waiting } = useShared();
  const [reach, setReach] = useState<Reach>('session_id');
  const [name, setName] = useState('');
  const [reason, setReason] = useState('');
  const { busy, error, run } = useAction();
  const verb = word === 'halt' ? 'Halt' : 'Unhalt';

  function submit(event: Event): void {
    event.preventDefault();
    const chosen = scope ?? (reach === 'all' ? {} : { [reach]: name.trim() });
    run(async () => {
      const { warning } = await post<HaltReply>(word, { ...chosen, reason: reason.trim() || undefined });
      waiting.reload();
      if (warning) throw new Error(warning);
      onClose();
    });
  }
  return (
    <Dialog
      title={
        scope ? (
          <>
            {verb} <Text of={scopeText(scope)} />
          </>
        ) : (
          'Emergency stop'
        )
      }
      onClose={onClose}
    >
      <form class="stack" onSubmit={submit}>
        <p>
          {word === 'halt'
            ? 'Until someone unhalts it, every call is denied, and so are those that wait now.'
            : 'Its calls will be judged by the rules again.'}
        </p>
        {!scope && (
          <div>
            <Choice<Reach> label="What to halt" value={reach} options={REACHES} onChange={setReach} />
          </div>
        )}
        {!scope && reach !== 'all' && (
          <Input
            required
            label={reach === 'agent' ? "The agent's name" : "The session's id"}
            value={name}
            onChange={setName}
          />
        )}
        <Input label="Reason, for the record (optional)" value={reason} onChange={setReason} />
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

export function HaltButton({ word = 'halt', scope }: Partial<Omit<Asking, 'onClose'>>): VNode | null {
  const [asking, setAsking] = useState<Omit<Asking, 'onClose'>>();
  if (!useShared().me.mayApprove) return null;
  return (
    <>
      <button type="button" class={word === 'halt' ? 'bad' : undefined} onClick={() => setAsking({ word, scope })}>
        {word === 'halt' ? 'Halt…' : 'Unhalt…'}
      </button>
      {asking && <Confirm {...asking} onClose={() => setAsking(undefined)} />}
    </>
  );
}

export const Halts = ({ halts }: { halts: readonly Halt[] }): VNode | null =>
  halts.length === 0 ? null : (
    <Card title="Halts in force">
      <ul class="rows">
        {halts.map(({ session_id, agent, by, at, reason }) => (
          <li class="halt" key={scopeText({ session_id, agent })}>
            <Badge tone="bad">halted</Badge>
            <div>
              <b>
                <Text of={scopeText({ session_id, agent })} />
              </b>
              <p class="muted">
                By <Text of={by.name} />, <Time at={at} />
                {reason && (
                  <>
                    : <Text of={reason} />
                  </>
                )}
              </p>
            </div>
            <HaltButton word="unhalt" scope={{ session_id, agent }} />
          </li>
        ))}
      </ul>
    </Card>
  );
