import { isDisposable, isVital } from '../folders.js';
import { normalPath } from '../paths.js';
import { type Command, operandsOf, setOf } from '../reading.js';
import { REMOVERS, sweptBy } from '../removals.js';
import { termsOfCommand } from '../terms.js';

const DISK = /^\/dev\/(?:(?:[shv]|xv)d[a-z*?[$]|nvme|mmcblk|r?disk|md\d|md\/|dm-|mapper\/|root$)/;
const FORMATTERS = setOf('mke2fs mkdosfs mkntfs newfs mkswap blkdiscard shred tee');

export const isDisk = (path: string, folder?: string): boolean => DISK.test(normalPath(path, folder));

/** Whether it deletes the root folder, a home folder or one that the system cannot run without. */
export function wipesRoot(command: Command): boolean {
  if (!REMOVERS.has(command.program)) return false;
  const swept =
    command.program === 'rm' && command.args.some(mayBeOptions) ? operandsOf(command.args) : sweptBy(command);
  const paths = swept.filter((path) => path !== '').map((path) => normalPath(path, command.folder));
  // Mirroring into a system folder such as `/etc` is how some machines are set up.
  return paths.some((path) => (command.program === 'rsync' ? /^(?:\/|~)$/.test(path) : isVital(path)));
}

const mayBeOptions = ({ text }: { text: string }): boolean => /^-?\$(?!HOME\b)[^/]*$/.test(text);

/** Whether it is an `rm -r` of a path that is written from the root or the home folder, and is not disposable. A vital one has an action of its own. */
export const removesAbsolutePath = (command: Command): boolean =>
  command.program === 'rm' &&
  sweptBy(command).some((written) => {
    const path = normalPath(written);
    return /^[/~]/.test(path) && !isDisposable(path) && !isVital(path);
  });

/** Whether it formats or overwrites a block device. An image file is no disk. */
export function wipesDisk(command: Command): boolean {
  const { family, args, folder } = command;
  const onDisk = (): boolean => operandsOf(args).some((path) => isDisk(path, folder));
  const given = (...terms: string[]): boolean => terms.some((term) => termsOfCommand(command).has(term));
  switch (family) {
    case 'dd':
      return args.some(({ text }) => text.startsWith('of=') && isDisk(text.slice(3), folder));
    case 'cp':
      return isDisk(args.at(-1)?.text ?? '', folder);
    case 'wipefs':
      return onDisk() && given('-a', '--all', '-o', '--offset') && !given('-n', '--no-act');
    case 'sgdisk':
      return onDisk() && given('-Z', '--zap-all', '-z', '--zap', '-o', '--clear');
    case 'sfdisk':
      return onDisk() && (command.stdin !== undefined || given('--delete'));
    case 'parted':
      return onDisk() && given('mklabel', 'mktable', 'rm');
    case 'mkfs':
      return (
        onDisk() || operandsOf(args).some((path) => /^\/dev\/\$|^\$(?:dev|device|disk|part|partition)$/i.test(path))
      );
    default:
      return FORMATTERS.has(family) && onDisk();
  }
}
