import { readFile } from 'node:fs/promises';
import type { FeatureOf } from './feature.js';

const BUNDLE = new URL('../../console/', import.meta.url);

const FILES = [
  { path: '/', file: 'index.html', type: 'text/html' },
  { path: '/console.js', file: 'console.js', type: 'text/javascript' },
  { path: '/console.css', file: 'console.css', type: 'text/css' },
  { path: '/icon.svg', file: 'icon.svg', type: 'image/svg+xml' },
];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed to make them, the browser refuses to turn any string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-cache',
};

/** The page itself is open, as it holds no data: all that it shows comes from `/api`. */
export const webConsole: FeatureOf = () => ({
  open(app) {
    for (const { path, file, type } of FILES) {
      app.get(path, async (_request, reply) =>
        reply
          .headers(HEADERS)
          .type(`${type}; charset=utf-8`)
          .send(await readFile(new URL(file, BUNDLE))),
      );
    }
  },
});
