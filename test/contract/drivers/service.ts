import { readFileSync } from 'node:fs';
import { expect } from '@jest/globals';

/** All of a driver but its sessions, for an adapter that runs in a process of the bridge. */
export function serviceControls({ process, env, logs, stop }, request) {
  async function must(path, json?) {
    const { status, body } = await request(path, json);
    expect([status, body]).toEqual([200, expect.anything()]);
    return body;
  }
  return {
    verdicts: () => logs('verdict'),
    async records() {
      const files = ['', '-wal'].map((ending) => readFileSync(env.BRIDGE_STORE + ending, 'latin1'));
      return [process.stdout, JSON.stringify([await must('/log'), await must('/holds')]), ...files].join('\n');
    },
    decide: ({ hold_id }, word, reason) => must(`/holds/${hold_id}/${word}`, { reason }),
    async halt(session_id, reason) {
      await must('/halt', { session_id, reason });
      return () => must('/unhalt', { session_id });
    },
    async stop() {
      const troubles = [...logs('alert'), ...logs('problem')];
      expect([await stop('SIGKILL'), process.stderr, troubles]).toEqual(['SIGKILL', '', []]);
    },
  };
}
