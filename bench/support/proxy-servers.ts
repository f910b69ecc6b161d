import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { freePort } from '../../fixtures/free-port.js';
import { assertLoopbackOnly } from '../../fixtures/loopback-only.js';
import { ask, closeConnections, question, type Target } from './chat-load.js';
import { startProgram, startSubject, type Subject } from './subject.js';

const SOPS = fileURLToPath(new URL('../../fixtures/sops', import.meta.url));

export type Server = Subject & Target;

const started: Subject[] = [];

async function answering(server: Server): Promise<Server> {
  started.push(server);
  for (let tries = 300; ; tries--) {
    try {
      await ask(server, question('text', 0));
      return server;
    } catch (error) {
      if (tries === 0) throw error;
      await sleep(100);
    }
  }
}

export async function start(name: 'provider' | 'proxy' | 'bare', upstream?: Server): Promise<Server> {
  const port = await freePort();
  const url = `http://127.0.0.1:${upstream?.port ?? port}`;
  const subject = startSubject(name, {
    BRIDGE_PROXY_PORT: String(port),
    BRIDGE_OPENAI_URL: `${url}/v1`,
    BRIDGE_ANTHROPIC_URL: url,
    BRIDGE_GOOGLE_URL: url,
    // It holds no filters, and the user's own must not be picked up.
    BRIDGE_FILTERS_DIR: SOPS,
    INTUTIC_SOPS_DIR: SOPS,
  });
  return answering({ ...subject, port });
}

/** `folder` is where `@portkey-ai/gateway` was installed. It listens on every address. */
export async function startPortkey(folder: string, upstream: Server): Promise<Server> {
  assertLoopbackOnly();
  const port = await freePort();
  const program = pathToFileURL(resolve(folder, 'node_modules/@portkey-ai/gateway/build/start-server.js'));
  const headers = {
    'x-portkey-provider': 'openai',
    'x-portkey-custom-host': `http://127.0.0.1:${upstream.port}/v1`,
    'x-portkey-forward-headers': 'x-bench',
  };
  const subject = startProgram('portkey', program, [`--port=${port}`, '--headless'], { NODE_ENV: 'production' });
  return answering({ ...subject, port, headers });
}

export async function stopAll(): Promise<void> {
  closeConnections();
  await Promise.all(started.map((subject) => subject.stop()));
}
