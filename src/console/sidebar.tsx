import type { VNode } from 'preact';
import { scopeName } from '../core/holds/halts.js';
import type { Halt } from '../journal/control-events.js';
import { signOut } from './data/api.js';
import { useMatchesNothing } from './data/halts.js';
import { useResource, useValue } from './data/hooks.js';
import { forgetNotes } from './data/note.js';
import { linkTo } from './data/route.js';
import { useShared } from './data/shared.js';
import { count, counted } from './format.js';
import { Choice } from './parts/fields.js';
import { Badge } from './parts/labels.js';
import { Text } from './parts/text.js';
import { theme, type Theme } from './theme.js';
import { type View, VIEWS } from './views/index.js';

const THEMES = [
  ['system', 'Auto'],
  ['light', 'Light'],
  ['dark', 'Dark'],
] as const;

async function loadProblems(): Promise<string[]> {
  const reply = await fetch('readyz', { signal: AbortSignal.timeout(10_000) });
  return ((await reply.json()) as { problems: string[] }).problems;
}

function Halted({ by, others }: { by: Halt; others: number }): VNode {
  const matchesNothing = useMatchesNothing(by);
  return (
    <a class="notice bad" href={linkTo('holds')}>
      <b>Halted:</b> <Text of={scopeName(by)} /> {matchesNothing && '(matches nothing yet)'}{' '}
      {others > 0 && `and ${counted(others, 'other')}`}
    </a>
  );
}

/** A quiet page must not pass for a healthy bridge. This is beside the content, so that it never moves a button. */
function Warnings(): VNode {
  const [halt, ...others] = useShared().waiting.value?.halts ?? [];
  const problems = useResource(loadProblems, [], 5000).value ?? [];
  return (
    <div class="warnings" role="status">
      {halt && <Halted by={halt} others={others.length} />}
      {problems.map((problem) => (
        <p class="notice bad">
          <b>Not ready:</b> <Text of={problem} />
        </p>
      ))}
    </div>
  );
}

function leave(): void {
  forgetNotes();
  signOut('You have signed out.');
}

export function Sidebar({ current }: { current?: View }): VNode {
  const { me, waiting } = useShared();
  const holds = waiting.value?.total ?? 0;
  return (
    <header class="side">
      <div class="brand">
        <img src="icon.svg" alt="" /> trueforge-bridge
      </div>
      <nav aria-label="Views">
        {VIEWS.map(({ title, icon }) => (
          <a href={linkTo(title.toLowerCase())} aria-current={title === current?.title ? 'page' : undefined}>
            <svg viewBox="0 0 16 16" aria-hidden="true">
              <path d={icon} />
            </svg>
            {title} {title === 'Holds' && holds > 0 && <Badge tone="wait">{count(holds)}</Badge>}
          </a>
        ))}
      </nav>
      <Warnings />
      <footer>
        <div class="who">
          <span>
            <Text of={me.name} /> {!me.mayApprove && <Badge>read-only</Badge>}
          </span>
          <button type="button" class="bare" onClick={leave}>
            Sign out
          </button>
        </div>
        <Choice<Theme>
          label="Theme"
          value={useValue(theme)}
          options={THEMES}
          onChange={(chosen) => theme.next(chosen)}
        />
      </footer>
    </header>
  );
}
