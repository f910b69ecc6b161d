import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/cli.js';

const page = readFileSync(join(ROOT, 'docs/company-policy.md'), 'utf8');

/** The files of the docs' company policy. Each block follows a paragraph that starts with its name. */
export const COMPANY_POLICY = Object.fromEntries([
  ...[...page.matchAll(/^`([\w.-]+)` [^]*?^```\w+\n([^]*?)^```$/gm)].map(([, name, text]) => [name, text]),
  ['policy.test.yaml', readFileSync(join(ROOT, 'docs/company-policy.test.yaml'), 'utf8')],
]);
