import { literal, PLACEHOLDER, UNKNOWN, type Word } from '../reading.js';
import { argv, type Launch, line } from '../wrappers/unwrap.js';
import { type Call, forEachCall, type Value } from './calls.js';
import type { Language } from './tokens.js';

/** Names that start a program, whatever stands before them. */
const STARTS =
  /^(?:system2?|[pP]open[23]?e?|get(?:status)?output|check_(?:call|output)|create_subprocess_(?:shell|exec)|(?:exec|execFile|spawn)Sync|execFile|execAsync|execa(?:Command)?(?:Sync)?|capture[23]e?|shell_exec|passthru|proc_open|readpipe|exec_command|shell_command)$/;
/** Names that also mean other things, as in `db.exec` and `app.run`, so what stands before them decides. */
const MAY_START = /^(?:run|call|exec|spawn|sh|shell|bash|Command)$/;
const PROCESS_MODULE =
  /^(?:|subprocess|sp|(?:node:)?child_?process|cp|shell|shelljs|Bun|Deno|Kernel|Process|PTY|pty|pexpect|tools)$/i;
/** Finds the name that code gives to such a module. */
const PROCESS_ALIAS = /\bsubprocess as (\w+)|\b(\w{1,32})(?: ?= ?require\(| from )['"](?:node:)?child_process/g;
/** Finds another name for a function that starts a program, as in `import system as s` and `{ execSync: run }`. */
const RENAMED =
  /\b(system|[pP]open|run|call|check_(?:call|output)|rmtree|(?:exec|execFile|spawn)(?:Sync)?)(?: as |: ?(?=\w{1,32} ?[,}]))(\w+)/g;
const MAY_ALIAS = /subprocess as|child_process/;
/** They take the program's path, and then its arguments from the name on. */
const REPLACES_PROCESS = /^(?:exec[lv]p?e?|posix_spawnp?)$/;
const REMOVES_TREE = /^(?:rmtree|remove_tree|rm_rf?|remove_dir|remove_entry(?:_secure)?|rimraf(?:Sync)?)$/;
const MAY_REMOVE_TREE = /^(?:rm|rmdir|remove)(?:Sync)?$/;
const READS =
  /^(?:f?open|read_(?:text|bytes)|createReadStream|read(?:Text)?File(?:Sync)?|readfile|file_get_contents|parse_ini_file|dotenv_values|read_csv)$/;
const WRITES = /^(?:write_(?:text|bytes)|(?:write|append)(?:Text)?File(?:Sync)?|createWriteStream|file_put_contents)$/;
/** Spares most code the reading. */
const HINT =
  /system|open|output|call|exec|spawn|capture|passthru|run|sh|Command|rm|rem|rimraf|[rR]ead|rite|File|file|eval|dotenv|[`|<>]|[%q]x/;
/** An awk program can add to the files that it reads. */
const AWK_PICKS_INPUT = /\bARGV ?\[[^\]]{0,64}\] ?=(?!=)|@(?:include|load)\b/;
const NOTEBOOK_LINE = /^[ \t]*(?:!!?(?![=(])|%(?:system|sx) )(.+)/gm;
/** IPython gives the whole of such a cell to the shell. */
const SHELL_CELL = /^\s*%%(?:bash|sh|system|sx|script[ \t]+(?:ba|z)?sh)\b.*\n/;

/**
 * What source code does with literals: the commands that it starts, the folders that it removes (as `rm -rf`) and the
 * files that it opens. Comments, and strings that go anywhere else, count for nothing.
 */
export function launchesInCode(source: string, language?: Language): Launch[] {
  const [magic] = SHELL_CELL.exec(source) ?? [];
  if (magic) return line({ text: source.slice(magic.length) });
  const launches: Launch[] = [];
  if (HINT.test(source)) {
    const aliases = new Set(
      MAY_ALIAS.test(source) ? Array.from(source.matchAll(PROCESS_ALIAS), ([, a, b]) => a ?? b) : [],
    );
    const renamed = new Map(Array.from(source.matchAll(RENAMED), ([, name = '', alias]) => [alias, name]));
    forEachCall(source, language, (written) => {
      const callee = renamed.get(written.callee);
      const call = callee ? { ...written, callee } : written;
      for (const launch of launchesOf(call, language, aliases)) launches.push(launch);
    });
  }
  if (language === 'awk' && AWK_PICKS_INPUT.test(source))
    launches.push({ kind: 'file', path: PLACEHOLDER, writes: false });
  if ((language ?? 'python') !== 'python' || /"""|'''|`/.test(source)) return launches;
  // IPython gives a line that starts with `!` to the shell.
  return [...launches, ...Array.from(source.matchAll(NOTEBOOK_LINE), ([, text = '']) => line({ text })).flat()];
}

function launchesOf(
  { callee, receiver, args }: Call,
  language: Language | undefined,
  aliases: ReadonlySet<string | undefined>,
): Launch[] {
  const dot = Math.max(callee.lastIndexOf('.'), callee.lastIndexOf(':'));
  const name = callee.slice(dot + 1);
  const owner = dot === 0 ? (receiver?.text ?? PLACEHOLDER) : callee.slice(0, Math.max(dot, 0));
  const [first] = args;
  if (callee === 'eval' || (callee === 'exec' && language === 'python'))
    return isKnown(first) ? [{ kind: 'code', word: first, language }] : [];
  // In awk, what is not a literal comes from the input.
  if (language === 'awk' && name === 'system' && !isKnown(first)) return line(UNKNOWN);
  if (
    STARTS.test(name) ||
    callee === 'os.execute' ||
    (MAY_START.test(name) && (PROCESS_MODULE.test(owner) || aliases.has(owner)))
  )
    return started(args);
  if (REPLACES_PROCESS.test(name)) return started(args.slice(1));
  if (REMOVES_TREE.test(name) || (MAY_REMOVE_TREE.test(name) && fieldOf(args, /^recursive$/))) {
    const paths = (first?.items ?? [first]).filter(isKnown);
    return paths.length > 0 ? argv([literal('rm'), literal('-rf'), ...paths]) : [];
  }
  const ofFile = owner === 'File' || owner === 'IO';
  const writes = WRITES.test(name) || (ofFile && name === 'write');
  const reads =
    READS.test(name) ||
    (ofFile && /^(?:(?:bin)?read|foreach$)/.test(name)) ||
    (name === 'file' && (owner === 'Bun' || language === 'php'));
  if (!writes && !reads) return [];
  if (language === 'perl') return openedByPerl(args);
  const onPath = /_(?:text|bytes)$/.test(name) || (name === 'open' && isKnown(receiver) && /[./]/.test(receiver.text));
  const [path, mode] = onPath ? [receiver, first] : args;
  // In awk, a name that is not a literal may come from the input.
  if (!isKnown(path)) return language === 'awk' ? [{ kind: 'file', path: PLACEHOLDER, writes }] : [];
  return [{ kind: 'file', path: path.text, writes: writes || /^(?:[wax][bt+]*|r[bt]?\+b?)$/.test(mode?.text ?? '') }];
}

const isKnown = (value: Value | undefined): value is Value =>
  value !== undefined && value.text.replaceAll(PLACEHOLDER, '') !== '';

function fieldOf(args: readonly Value[], name: RegExp): Value | undefined {
  const isNamed = ({ key }: Value): boolean => key !== undefined && name.test(key);
  return args.find(isNamed) ?? args.findLast(isObject)?.items?.find(isNamed);
}

const isObject = ({ items }: Value): boolean => items?.some(({ key }) => key !== undefined) === true;

/** One string is a shell line. A list, or several strings, is a program and its arguments. */
function started(args: readonly Value[]): Launch[] {
  if (args.length === 1 && !args[0]?.items && !isKnown(args[0])) return [];
  const given = args.filter((arg) => arg.key === undefined && !isObject(arg));
  const named = [fieldOf(args, /^(?:cmd|command)$/), fieldOf(args, /^args$/)].filter((value) => value !== undefined);
  const [program, ...rest]: Word[] = [...given, ...named].flatMap((value) => value.items ?? value);
  if (!isKnown(program)) return [];
  return rest.length === 0 || /\s/.test(program.text) ? line(program) : argv([program, ...rest]);
}

/** Perl's `open` takes the mode and the path in one string or two, and a bar in the mode makes it a command. */
function openedByPerl(args: readonly Value[]): Launch[] {
  const text = args
    .filter(isKnown)
    .reduce((all, arg) => `${all} ${arg.text}`, '')
    .trim();
  if (/^-?\||\|$/.test(text)) return line({ text: text.replace(/^-?\|-?|\|$/g, '') });
  const path = text.replace(/^[+<>]*(?::\S+)?\s*/, '');
  return path ? [{ kind: 'file', path, writes: /^[+>]/.test(text) }] : [];
}
