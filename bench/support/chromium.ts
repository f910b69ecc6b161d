import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

/** The `chromium` on PATH, headless, and making no request of its own. */
export function launchChromium(): Promise<Browser> {
  const executablePath = (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
  if (!executablePath) throw new Error('There is no chromium on PATH. On Debian: apt-get install chromium');
  return chromium.launch({ executablePath, args: ['--disable-background-networking'] });
}
