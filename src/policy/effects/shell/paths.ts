import { posix } from 'node:path';

const HOME = /^(?:~[\w-]*|\$HOME)(?=\/|$)/;
/** Stands for the home folder while `..` is resolved, so that `~/..` is `/home`. */
const HOME_PATH = '/home/~';
/** No system call takes a longer path, and resolving one costs more than linear time. */
const PATH_MAX = 4096;

/** One spelling for a path: `$HOME/` is `~`, and `/usr/..` is `/`. A relative path starts from `folder`, if given. */
export function normalPath(text: string, folder?: string): string {
  const whole = folder === undefined || /^[/~$]/.test(text) ? text : `${folder}/${text}`;
  if (text.length > PATH_MAX) return text;
  if (!whole.includes('/')) return HOME.test(whole) ? '~' : whole;
  const rooted = whole.replace(HOME, HOME_PATH);
  const path = /(?:^|\/)\.\.?(?:\/|$)|\/\//.test(rooted) ? posix.normalize(rooted) : rooted;
  const bare = path.length > 1 && path.endsWith('/') ? path.slice(0, -1) : path;
  return bare.startsWith(HOME_PATH) ? bare.slice(HOME_PATH.length - 1) : bare;
}

/** The folder that `path` empties if it ends in a glob for everything, such as `/*` or `~/.*`, else the path itself. */
export function withoutGlob(path: string): string {
  if (!path.endsWith('*')) return path;
  const segments = path.split('/');
  while (segments.length > 1 && /^(?:\.?\*+|\.\[[!^]\.\]\*|\.?\?+\*|\[a-z\]\*)$/.test(segments.at(-1) ?? ''))
    segments.pop();
  return segments.join('/') || (path && '/');
}

const PATH_START = /^(?:[^]*\/|[A-Za-z]:\\(?:[^]*\\)?|npm:)/;

const BARE_NAME = /^[a-z\d_-]*$/;

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** `/usr/bin/Git.exe` is `git`, and the package `vercel@latest` is `vercel`, as is `npm:vercel`. */
export function programOf(name: string): string {
  if (BARE_NAME.test(name)) return name;
  const base = name.replace(PATH_START, '').toLowerCase();
  const version = base.indexOf('@', 1);
  return version > 0
    ? base.slice(0, version)
    : base.endsWith('.exe') || base.endsWith('.cmd')
      ? base.slice(0, -4)
      : base;
}

export const familyOf = (program: string): string =>
  /^(?:(?:python|pip|perl|ruby|php)(?=[\d.]+$)|(?:docker|podman)(?=-compose$)|mkfs(?=\.)|newfs(?=_))/.exec(
    program,
  )?.[0] ?? program;
