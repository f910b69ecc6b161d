import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { qualifiedName } from '../../policy/call.js';
import type { Names, Rules } from '../../service/api/replies.js';
import { toolLabel } from '../../util/printable.js';
import { get, withQuery } from '../data/api.js';
import { counter } from '../data/counter.js';
import { useResource } from '../data/hooks.js';
import { type Route, setParams } from '../data/route.js';
import type { VerdictFilter } from '../data/verdict-feed.js';
import { counted } from '../format.js';
import { Select } from '../parts/fields.js';
import { Text } from '../parts/text.js';
import { SOURCE_WORDS } from '../words.js';

/** Other views link to these, so they have no list to choose from. */
const LINKED = { trace: 'Request', session: 'Session', user: 'User' };
const NAMES = ['decision', 'tool', 'agent', 'rule', 'source', ...Object.keys(LINKED)];

/** The API's filter for a view's address. It has only what is set. */
export const filterIn = (params: Route['params']): VerdictFilter =>
  Object.fromEntries(
    [['search', params.q?.trim()], ...NAMES.map((name) => [name, params[name]])].filter(([, value]) => value),
  ) as VerdictFilter;

function Matches({ filter }: { filter: VerdictFilter }): VNode {
  const key = withQuery('', filter);
  const load = useMemo(() => counter(filter), [key]);
  const { value, error } = useResource(load, [key], 2000);
  return (
    <b role="status">
      {value ? `${value.isPartial ? 'At least ' : ''}${counted(value.total, 'verdict')}` : error ? '' : 'Counting…'}
    </b>
  );
}

type Option = readonly [value: string, label: string];

export function Filters({ filter }: { filter: VerdictFilter }): VNode {
  const names = useResource(() => get<Names>('names'), [], 10_000).value;
  const rules = useResource(() => get<Rules>('rules'), [], 60_000).value;
  const plain = (values: readonly string[] = []): Option[] => values.map((value) => [value, value]);

  function select(name: string, label: string, known: readonly Option[] = []): VNode {
    const value = filter[name] ?? '';
    const options = [...new Map([...plain(value ? [value] : []), ...known])].sort(([, a], [, b]) => a.localeCompare(b));
    const any: Option = ['', `Any ${label.toLowerCase()}`];
    return (
      <Select label={label} value={value} options={[any, ...options]} onChange={(to) => setParams({ [name]: to })} />
    );
  }
  const clear = (): void => setParams(Object.fromEntries(['q', ...NAMES].map((name) => [name, undefined])));
  return (
    <div class="tools filters">
      {select(
        'tool',
        'Tool',
        names?.tools.map((tool) => [qualifiedName(tool), toolLabel(tool)]),
      )}
      {select('agent', 'Agent', plain(names?.agents))}
      {select('rule', 'Rule', plain(rules?.data.map(({ id }) => id)))}
      {select(
        'source',
        'Source',
        Object.entries(SOURCE_WORDS).filter(([source]) => source !== 'replay'),
      )}
      {Object.entries(LINKED).map(
        ([name, label]) => filter[name] && <Text class="muted" of={`${label} ${filter[name]}`} />,
      )}
      {Object.keys(filter).length > 0 && (
        <span class="tools matches">
          <Matches filter={filter} />
          <button type="button" onClick={clear}>
            Clear filters
          </button>
        </span>
      )}
    </div>
  );
}
