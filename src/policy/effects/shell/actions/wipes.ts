import { normalPath, withoutGlob } from '../paths.js';
import { type Command, operandsOf, setOf } from '../reading.js';
import { termsOfCommand } from '../terms.js';
import { foundWhole } from '../wrappers/each.js';

const VITAL =
  /^(?:\/|~|\/(?:home|Users)(?:\/(?!.*\.(?:txt|log|md|bak|zip|tar|t?gz|json|tmp)$)[^/]+)?|\/(?:root|bin|boot|etc|lib|lib64|sbin|usr|usr\/bin|usr\/lib|var|System))$/;
const DISK = /^\/dev\/(?:(?:[shv]|xv)d[a-z*?[$]|nvme|mmcblk|r?disk|md\d|md\/|dm-|mapper\/|root$)/;
const FORMATTERS = setOf('mke2fs mkdosfs mkntfs newfs mkswap blkdiscard shred tee');

export const isDisk = (path: string, folder?: string): boolean => DISK.test(normalPath(path, folder));

/** Whether it deletes the root folder, a home folder or one that the system cannot run without. */
export function wipesRoot(command: Command): boolean {
  const { program, args, folder } = command;
  const isVital = (path: string): boolean => path !== '' && VITAL.test(withoutGlob(normalPath(path, folder)));
  switch (program) {
    case 'rm':
      return (
        operandsOf(args).some(isVital) &&
        (termsOfCommand(command).has('-r') || isHandedFiles(command) || args.some(mayBeOptions))
      );
    case 'rimraf':
      return operandsOf(args).some(isVital);
    case 'rsync':
      return (
        args.some(({ text }) => text.startsWith('--delete')) && /^(?:\/|~)$/.test(normalPath(args.at(-1)?.text ?? ''))
      );
    case 'find':
      return args.some(({ text }) => text === '-delete') && foundWhole(args).some(isVital);
    default:
      return false;
  }
}

const isHandedFiles = ({ wrapper }: Command): boolean => wrapper?.program === 'find' || wrapper?.program === 'xargs';

const mayBeOptions = ({ text }: { text: string }): boolean => /^-?\$(?!HOME\b)[^/]*$/.test(text);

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
