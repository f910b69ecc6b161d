import type { FastifyInstance } from 'fastify';
import { openApiDocument } from './document.js';

/** Describes every route under `/api` that is added to `app` from now on. The description holds no secret, so it is open. */
export function serveOpenApi(app: FastifyInstance): void {
  const routes: string[] = [];
  app.addHook('onRoute', ({ method, url }) => {
    if (!url.startsWith('/api/')) return;
    for (const each of [method].flat()) if (each !== 'HEAD') routes.push(`${each} ${url}`);
  });
  let document: object | undefined;
  app.get('/api/openapi.json', () => (document ??= openApiDocument(routes)));
}
