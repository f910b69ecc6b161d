import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { launchChromium } from '../../bench/support/chromium.js';
import { eventually } from '../support/cli.js';

export const VIEWS = ['Verdicts', 'Holds', 'Sessions', 'Incidents', 'Rules', 'Coverage', 'Traces', 'Spend', 'Report'];

let browser;
const faults = [];
beforeAll(async () => (browser = await launchChromium()));
afterAll(() => browser?.close());

// Whatever else a test checks, its pages raise no error, break no policy, and ask no other origin for anything.
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  expect(faults.splice(0)).toEqual([]);
});

export async function openPage(link, { mayVisit = link } = {}) {
  const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1360, height: 850 } });
  page.setDefaultTimeout(20_000);
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`A dialog said ${dialog.message()}`));
  const origins = [link, mayVisit].map((url) => new URL(url).origin);
  page.on('request', (request) => origins.includes(new URL(request.url()).origin) || faults.push(request.url()));
  await page.exposeFunction('violated', (directive) => faults.push(`Violated ${directive}`));
  await page.addInitScript(`addEventListener('securitypolicyviolation', (event) => violated(event.violatedDirective))`);
  await page.goto(link);
  return page;
}

export const signedIn = (daemon, key = daemon.token()) => openPage(`${daemon.url()}/#token=${key}`);

export async function visit(page, view) {
  await page.getByRole('navigation').getByRole('link', { name: view }).click();
  await page.getByRole('heading', { name: view, level: 1 }).waitFor();
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });

export const press = (page, name) => button(page, name).click();

/** Waits until the element's text holds this. */
export const shows = (element, text) => eventually(async () => expect(await element.innerText()).toMatch(text));
