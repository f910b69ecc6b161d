import { dirname, resolve } from 'node:path';
import { parseHookEvent, readHookEvent } from '../../adapters/agents/hooks/events.js';
import { findSopsDir } from '../../policy/sop-location.js';
import { variable } from '../../service/settings/environment.js';
import { UserError } from '../../util/errors.js';
import { withStore } from '../access/store.js';
import { LocalHook } from './local-hook.js';

/** Gives the folder of rules, and moves to the folder from which the default store is found. */
function enterProject(project: string, option: string | undefined): string {
  const explicit = option ?? variable('INTUTIC_SOPS_DIR');
  const dir = findSopsDir({ explicit, cwd: project });
  // Rules that have vanished must not leave only the baseline.
  if (!dir) {
    throw new UserError(
      `There is no .intutic/sops in ${project} or above. Run "trueforge-bridge init", or pass --sops.`,
    );
  }
  process.chdir(explicit ? project : dirname(dirname(resolve(dir))));
  return dir;
}

/** Answers an event from local rules and the local store. It takes the event's text, as it is bundled apart from its caller. */
export async function answerLocally(text: string, project: string, sops?: string): Promise<object | undefined> {
  const event = readHookEvent(parseHookEvent(text), () => project);
  const dir = enterProject(project, sops);
  // Claude Code says when nobody is there to ask.
  const isAttended = process.env.CLAUDE_CODE_SESSION_ATTENDED !== '0';
  return withStore(
    async (store) => {
      const hook = await LocalHook.open(store, dir);
      const reply = event.outcome ? await hook.after(event) : await hook.before(event, isAttended);
      await hook.saveViews();
      return reply;
    },
    true,
    { quiet: true },
  );
}
