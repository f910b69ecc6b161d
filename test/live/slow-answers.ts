import { expect } from '@jest/globals';
import { eventually } from '../support/cli.js';
import { relayTo } from '../support/relay.js';

/** A way to the target on which the watcher's first answer is kept back until `release`, so that a client can be first. */
export async function slowAnswers(target) {
  const relay = await relayTo(target.url);
  const delayed = { bytes: [], server: undefined };
  relay.onRequest = (bytes, { server }) => {
    if (String(bytes).startsWith('POST ')) delayed.server ??= server;
    return server !== delayed.server || !delayed.bytes.push(bytes);
  };
  return {
    url: relay.url,
    relay,
    sent: () => eventually(() => expect(delayed.bytes.join('')).toContain('user.tool_approval')),
    release() {
      relay.onRequest = () => true;
      delayed.server.write(Buffer.concat(delayed.bytes));
    },
  };
}
