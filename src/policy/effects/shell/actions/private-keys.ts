import { baseName, normalPath } from '../paths.js';
import { type Command, isOption, setOf } from '../reading.js';

const PRINTERS = setOf(`cat tac nl head tail less more bat batcat strings xxd od hexdump base64 base32 cut sort uniq rev
  paste fold diff gzip vi vim nano view`);
/** Their first operand is a pattern or a program, and no file. */
const SEARCHERS = setOf('grep egrep fgrep rg ag sed awk gawk');
/** Their last operand is where the copy goes. Each has the options whose value is not copied. */
const COPIERS = new Map([
  ['cp', /^--suffix$/],
  ['scp', /^-[a-zA-Z]*[ioF]$/],
  ['rsync', /^(?:-[a-zA-Z]*e|--rsh|--exclude)$/],
]);
const ARCHIVERS = setOf('tar zip 7z');
const INTERPRETERS = setOf('python node perl ruby php');

const SSH_KEY = /^(?:id_(?:rsa|dsa|ecdsa|ed25519)[\w*-]*(?:\.bak|\.old)?|ssh_host_\w+_key|.*\.ppk)$/;
const NO_KEY_IN_SSH = /\.pub$|^(?:config|known_hosts|authorized_keys|allowed_signers|environment|rc$)/;
/** One cheap test that spares most commands the rest. */
const MAY_NAME_KEY = /id_|ssh|gnupg|\.(?:key|p(?:pk|12|fx|8|em)|signing-key|db\.token)|-secret-/i;
/** With these an agent could approve its own calls, or sign a journal that it has rewritten. */
const BRIDGE_SECRET = /\.(?:db\.token|signing-key)$/;
const KEY_IN_CODE = /\.ssh\/id_\w+(?![\w.])/;

function isSshKey(path: string): boolean {
  const name = baseName(path);
  return SSH_KEY.test(name) || (/(?:^|\/)\.ssh\/[^/]+$/.test(path) && !NO_KEY_IN_SSH.test(name));
}

export function isPrivateKey(path: string): boolean {
  if (isSshKey(path) || BRIDGE_SECRET.test(path) || path.includes('.gnupg/private-keys')) return true;
  const name = baseName(path).toLowerCase();
  if (/pub|gpg/.test(name)) return false;
  return /.\.(?:key|p12|pfx|p8)$/.test(name) || (name.endsWith('.pem') && /key|priv/.test(name));
}

const holdsSshKeys = (path: string): boolean => baseName(path) === '.ssh' || isSshKey(path);

/** Whether it shows, copies or uploads a private key. Using one, as `ssh -i` does, is no reading. */
export function readsPrivateKey({ family, args, folder }: Command): boolean {
  if (!MAY_NAME_KEY.test(folder ?? '') && !args.some(({ text }) => MAY_NAME_KEY.test(text))) return false;
  const paths = (valued?: RegExp): string[] =>
    args
      .filter((word, at) => !isOption(word) && !valued?.test(args[at - 1]?.text ?? ''))
      .map(({ text }) => normalPath(text, folder));
  const given = (pattern: RegExp): boolean => args.some(({ text }) => pattern.test(text));

  if (PRINTERS.has(family)) return paths().some(isPrivateKey);
  if (family === 'dd') return args.some(({ text }) => text.startsWith('if=') && isPrivateKey(text.slice(3)));
  if (family === 'openssl')
    return (
      /^(?:rsa|ec|pkey)$/.test(args[0]?.text ?? '') &&
      !given(/^-(?:pubout|out|modulus|check)$/) &&
      paths().some(isPrivateKey)
    );
  if (SEARCHERS.has(family)) {
    const files = paths(/^(?:-[ABCmge]|--(?:in|ex)clude(?:-dir)?|--glob)$/).slice(given(/^-e/) ? 0 : 1);
    return files.some((path) => isPrivateKey(path) || holdsSshKeys(path));
  }
  // Moving a TLS key into place is ordinary deployment, so only SSH keys count here.
  if (COPIERS.has(family)) return paths(COPIERS.get(family)).slice(0, -1).some(holdsSshKeys);
  if (ARCHIVERS.has(family))
    return (
      !/^(?:-?[a-z]*x[a-z]*|--extract)$/.test(args[0]?.text ?? '') && paths(/^(?:--exclude|-x)$/).some(holdsSshKeys)
    );
  if (INTERPRETERS.has(family)) return given(/^-[cepr]$/) && given(KEY_IN_CODE);
  if (family === 'gpg') return given(/^--export-secret-/);
  if (family !== 'curl' && family !== 'wget') return false;
  return args.some(({ text }, at) => {
    const uploaded = /^(?:-T|--upload-file|--post-file)$/.test(args[at - 1]?.text ?? '');
    return (uploaded || /@|^file:|^--post-file=/.test(text)) && isPrivateKey(text.slice(text.indexOf('@') + 1));
  });
}
