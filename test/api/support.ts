import { get } from 'node:http';
import { afterEach, expect } from '@jest/globals';
import { createParser } from 'eventsource-parser';
import { openJournal } from '../../src/journal/store/open.js';
import { eventually } from '../support/cli.js';

const endings = [];
afterEach(() => Promise.all(endings.splice(0).map((end) => end())));

export const afterTest = (end) => endings.push(end);

/** Appends to a store from this process, as a proxy or a command would. */
export async function append(location, events) {
  const store = await openJournal(location, { create: true });
  await store.append(events);
  await store.close();
}

/** Opens the verdict stream. `events` grows as it is read, and `closed` turns true at its end. */
export function readStream(daemon, query = '', { key = daemon.token(), headers } = {}) {
  return new Promise((resolve, reject) => {
    const options = { headers: { authorization: `Bearer ${key}`, ...headers }, agent: false };
    const request = get(`${daemon.url()}/api/verdicts${query}`, options, (response) => {
      const reader = { response, events: [], closed: false, ids: () => reader.events.map(({ id }) => id) };
      const parser = createParser({
        onEvent: ({ id, data }) => reader.events.push({ id: Number(id), ...JSON.parse(data) }),
      });
      response.setEncoding('utf8').on('data', (text) => parser.feed(text));
      response.on('error', () => undefined).on('close', () => (reader.closed = true));
      resolve(reader);
    }).on('error', reject);
    afterTest(() => request.destroy());
  });
}

/** Each sample on `/metrics`, by its name and labels. */
export async function scrape(daemon) {
  const lines = (await (await daemon.get('/metrics')).text()).split('\n').filter((line) => /^\w/.test(line));
  return Object.fromEntries(lines.map((line) => line.split(' ')).map(([series, value]) => [series, Number(value)]));
}

export const showsMetrics = (daemon, samples) =>
  eventually(async () => expect(await scrape(daemon)).toMatchObject(samples));
