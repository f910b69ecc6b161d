import type { Budget } from './budget.js';
import { decodeEscapes } from './escapes.js';
import { readFind } from './find.js';
import { type Command, isOption, joinWords, PLACEHOLDER, UNKNOWN, type Word } from './reading.js';

/** What a command prints, where its arguments or its input tell. */
export function outputOf({ program, args, stdin, folder }: Command, budget: Budget): Word | undefined {
  switch (program) {
    case 'echo': {
      const start = args.findIndex(({ text }) => !/^-[neE]+$/.test(text));
      return unescaped(joinWords(start < 0 ? [] : args.slice(start)));
    }
    case 'printf':
      return formatted(args[0]?.text === '--' ? args.slice(1) : args, budget);
    case 'cat':
      return args.every((word) => word.text === '-' || isOption(word)) ? stdin : undefined;
    case 'find':
      return {
        ...UNKNOWN,
        text: readFind(args)
          .printed.map(({ text }) => text)
          .join('\n'),
      };
    case 'ls':
      return args.length > 0 && args.every(({ text }) => /\*\.\w+$/.test(text))
        ? { ...UNKNOWN, text: args.map(({ text }) => text).join('\n') }
        : undefined;
    case 'mktemp':
      return { ...UNKNOWN, text: `/tmp/${PLACEHOLDER}` };
    case 'pwd':
      return { ...UNKNOWN, text: folder ?? '.' };
    case 'base64':
      return stdin && !stdin.computed && args.length === 1 && /^(?:-[dD]|--decode)$/.test(args[0]?.text ?? '')
        ? { ...stdin, text: Buffer.from(stdin.text, 'base64').toString(), computed: true }
        : undefined;
    case 'tee':
      return stdin;
    default:
      return undefined;
  }
}

/** What a group of commands is likely to print. It is never certain, since any of them may be skipped or redirected. */
export function likelyOutput(commands: readonly Command[], budget: Budget): Word {
  const text = commands.map((command) => (outputOf(command, budget) ?? UNKNOWN).text).join('\n');
  budget.spendCharacters(text.length);
  return text ? { text, computed: true, splits: true } : UNKNOWN;
}

/** Shells differ on whether `echo` decodes escapes, so text that has any is never taken as certain. */
function unescaped(word: Word): Word {
  if (!word.text.includes('\\')) return word;
  const text = decodeEscapes(word.text);
  return { ...word, text, computed: word.computed || /\\(?!n$)/.test(word.text) };
}

function formatted(args: readonly Word[], budget: Budget): Word | undefined {
  const [format, ...values] = args;
  if (!format) return undefined;
  const template = unescaped(format).text;
  let text = '';
  let used = 0;
  do {
    budget.spendCharacters(template.length);
    text += template.replace(/%[a-z]/g, () => values[used++]?.text ?? '');
  } while (used > 0 && used < values.length);
  const { computed, downloaded } = joinWords(args);
  return { text, computed: computed || /%(?!s)|\\(?![nt])/.test(format.text), downloaded };
}
