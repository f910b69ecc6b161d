import { type Declaration, readDeclaration } from '../effects/arguments/declared.js';
import { readNeverStored } from '../never-store.js';
import type { Rule } from '../rules/rule.js';
import { nearTitleRule } from '../rules/title-rule.js';
import { oneOf } from '../suggest.js';
import type { Entry } from './entry.js';
import { Fields, type Located } from './fields.js';
import { readFrontMatter } from './front-matter.js';
import { checkKeys } from './keys.js';
import type { Report } from './problem.js';
import { readRules, type WrittenRule } from './read-rules.js';
import { readSettings, type Settings } from './settings.js';
import { textOf } from './values.js';

/** One SOP file. */
export interface Sop extends Settings {
  readonly file: string;
  /** The file's name in its folder, and all that it says. */
  readonly source: { readonly name: string; readonly text: string };
  /** Present if it is made of a file's last good text and of its newer, broken one. */
  readonly texts?: readonly [good: string, broken: string];
  readonly title: string | undefined;
  readonly prose: string;
  readonly dependencies: readonly Located<string>[];
  readonly baselineOff: readonly string[];
  /** What it says that tools' arguments mean. */
  readonly toolArguments: readonly Declaration[];
  /** The arguments that are left out of every record. */
  readonly neverStore: readonly string[];
  /** Its rules, enforced or not. */
  readonly rules: readonly Rule[];
}

export interface Origin {
  /** The file's path in its folder, without `.md`. */
  readonly name: string;
  /** The ids that `baseline_off` may name. Absent when the file itself ships with the package. */
  readonly baselineIds?: () => readonly string[];
  /** The rules of a pack, by its name. Absent when the file itself ships with the package. */
  readonly packRules?: (name: string) => readonly Rule[];
}

/**
 * Reads one file's text, which is no SOP if it is prose alone. From a file with errors comes whatever in it
 * stops calls, and nothing that would let one through.
 */
export function readSop(text: string, { name, baselineIds, packRules }: Origin, report: Report): Sop | undefined {
  const { present, entries, prose } = readFrontMatter(text, report);
  if (!present && entries.length === 0) return undefined;
  const fields = new Fields(withImpliedGuard(checkKeys(entries, report)), report);
  const baseline = baselineIds === undefined;
  const settings = readSettings(fields, name, baseline);
  const written = readRules(fields, settings.tuning);
  const baselineOff = fields.list('baseline_off', (id) => oneOf(id, baselineIds?.() ?? []));
  const toolArguments = readToolArguments(fields, settings);
  const neverStore = fields.list('never_store', readNeverStored).map(({ value }) => value);
  const packs = fields.list('packs', (pack) => packRules?.(pack) ?? []);
  const dependencies = fields.list('dependencies', String);
  const [title] = fields.all('title').flatMap(({ values }) => values.map(textOf));
  checkIntent(fields, written.length + packs.length + baselineOff.length === 0);

  const sound = !report.hasErrors;
  const toRule = ({ key, text, line, check, standIn }: WrittenRule): Rule => ({
    // A verdict names a baseline rule as `baseline_off` does.
    id: baseline || key === 'title' ? settings.id : (check.id ?? `${settings.id}.${key}`),
    text: `${key}: ${text}`,
    file: report.file,
    line,
    effect: check.effect,
    shadow: settings.enforcement === 'shadow',
    baseline,
    key,
    check: sound ? check : { ...check, excuses: undefined },
    scope: settings.scope,
    quorum: settings.quorum,
    reason: check.reason ?? settings.reason,
    standIn,
  });
  // A pack's rules are as if written here: this file says for whom they are, and whether they are enforced.
  const shadow = settings.enforcement === 'shadow';
  const packed = packs.flatMap(({ value, line }) =>
    value.map((rule) => ({ ...rule, file: report.file, line, shadow, scope: settings.scope, quorum: settings.quorum })),
  );
  const rules = [...written.map(toRule), ...packed];
  checkApprovers(fields, rules);
  return {
    ...settings,
    file: report.file,
    source: { name: `${name}.md`, text },
    title,
    prose,
    dependencies,
    baselineOff: sound ? baselineOff.map(({ value }) => value) : [],
    toolArguments: report.hasErrors ? toolArguments.filter(({ meaning }) => meaning !== 'text') : toolArguments,
    neverStore,
    rules,
  };
}

/** Approvers in a file of their own would seem to guard the holds of other files. */
function checkApprovers(fields: Fields, rules: readonly Rule[]): void {
  const [entry] = [...fields.all('approvers'), ...fields.all('approvals')];
  if (!entry || fields.report.hasErrors || rules.some(({ effect }) => effect === 'hold')) return;
  const message = `${entry.key}: It is for this file's holds, and the file has no rule that holds, such as "review_before: NAME".`;
  // Some rules that block also hold a call whose effects cannot be known.
  fields.report[rules.length > 0 ? 'warning' : 'error'](entry.line, message);
}

/** As upstream, a list of databases alone turns the guard on. */
function withImpliedGuard(entries: Entry[]): Entry[] {
  const list = entries.find(({ key }) => key === 'sql_allow_dsns');
  if (!list || entries.some(({ key }) => key === 'sql_guard')) return entries;
  return [...entries, { ...list, key: 'sql_guard', values: [{ text: 'refuse', line: list.line }] }];
}

function readToolArguments(fields: Fields, { enforcement }: Settings): Declaration[] {
  const [first] = fields.all('tool_arguments');
  const declarations = fields.list('tool_arguments', readDeclaration).map(({ value }) => value);
  if (first && declarations.length === 0 && !fields.report.hasErrors)
    fields.report.error(first.line, 'tool_arguments: It has no value.');
  if (first && enforcement === 'shadow')
    fields.report.warning(
      first.line,
      'tool_arguments would change what enforced rules see, so it does nothing in a shadow file.',
    );
  return declarations;
}

/** Keys that mean nothing without another. */
const COMPANIONS = { open_actions: 'closed_lanes', scope_paths_mode: 'scope_paths', plan_steps_mode: 'plan_steps' };

/** Catches a file that was plainly meant to do something that it does not. */
function checkIntent(fields: Fields, doesNothing: boolean): void {
  const { report } = fields;
  for (const value of fields.all('title').flatMap(({ values }) => values)) {
    const near = nearTitleRule(textOf(value));
    if (near === 'surely' || (near && doesNothing)) {
      report.error(
        value.line,
        'title: This is only a name. A rule starts with exactly BLOCK:, REQUIRE_APPROVAL: or WARN:.',
      );
    }
  }
  for (const { key, line, values } of [...fields.all('packs'), ...fields.all('never_store')])
    if (values.length === 0) report.error(line, `${key}: It has no value.`);
  const [idle] = [...fields.all('when'), ...fields.all('reason')];
  if (idle && doesNothing && !report.hasErrors) {
    report.error(
      idle.line,
      `${idle.key}: The file has no rule for it to go with. Add one, such as "deny_tools: NAME".`,
    );
  }
  const [counting] = [...fields.all('per'), ...fields.all('window')];
  if (counting && fields.all('max_calls').length + fields.all('max_sum').length === 0)
    report.error(counting.line, `${counting.key}: It goes with max_calls or max_sum, and this file has neither.`);
  for (const [key, needed] of Object.entries(COMPANIONS)) {
    const [entry] = fields.all(key);
    if (entry && fields.all(needed).length === 0)
      report.warning(entry.line, `${key} does nothing without ${needed} in the same file.`);
  }
}
