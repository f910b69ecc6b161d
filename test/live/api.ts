import { request as httpRequest } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { createParser } from 'eventsource-parser';
import { eventually } from '../support/cli.js';

export const allow = (tool_call_id, thread_id = 'main') => ({
  type: 'user.tool_approval',
  thread_id,
  tool_call_id,
  approval: { status: 'allow' },
});

export const deny = (id, reason = 'No') => ({ ...allow(id), approval: { status: 'deny', reason } });

export const respond = (tool_call_id, content) => ({
  type: 'user.tool_response',
  thread_id: 'main',
  tool_call_id,
  content,
});

export const MESSAGE = { type: 'user.message', content: 'Hello' };

export const JSON_TYPE = { 'content-type': 'application/json' };

const isPaused = ({ state }) => state.status === 'paused' || state.required_actions?.length > 0;

/** Sends the path and the body exactly as they are given, which `fetch` would not. */
export function sendRaw(url, method, path, { headers = {}, body = undefined } = {}) {
  return new Promise((resolve, reject) => {
    const read = async (reply) => {
      const bytes = await buffer(reply);
      const json = reply.headers['content-type']?.includes('json') && bytes.length > 0 ? JSON.parse(bytes) : {};
      return { ...json, status: reply.statusCode, headers: reply.headers, bytes };
    };
    httpRequest(url, { method, path, headers }, (reply) => resolve(read(reply)))
      .on('error', reject)
      .end(body);
  });
}

/** A plain TrueForge client that shares no code with the bridge. It plays the person and the witness. */
export function apiOf(url, credentials = {}) {
  async function request(method, path, body?, headers = {}) {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: { ...(body && { 'content-type': 'application/json' }), ...credentials, ...headers },
      body: body && JSON.stringify(body),
    });
    return { status: response.status, headers: response.headers, ...JSON.parse((await response.text()) || '{}') };
  }

  async function must(method, path, body?) {
    const { data, error } = await request(method, path, body);
    if (error) throw new Error(`${method} ${path}: ${error.message}`);
    return data;
  }

  async function all(path) {
    const items = [];
    for (let query = ''; ;) {
      const { data, pagination, error } = await request('GET', path + query);
      if (error) throw new Error(`GET ${path}: ${error.message}`);
      items.push(...data);
      if (!pagination?.next_page_token) return items;
      query = `${path.includes('?') ? '&' : '?'}page_token=${encodeURIComponent(pagination.next_page_token)}`;
    }
  }

  /** `frames` grows as they come, each with its SSE id as `frameId`. `ended` turns true on a clean end, and `broken` on any other. */
  async function stream(path, init = {}) {
    const abort = new AbortController();
    const response = await fetch(`${url}/api/v1${path}`, {
      ...init,
      headers: { ...credentials, ...init.headers },
      signal: abort.signal,
    });
    const opened = { status: response.status, frames: [], ended: false, close: () => abort.abort() };
    const parser = createParser({
      onEvent: ({ id, data }) => opened.frames.push({ ...JSON.parse(data), frameId: id }),
    });
    void (async () => {
      for await (const text of response.body.pipeThrough(new TextDecoderStream())) parser.feed(text);
      opened.ended = true;
    })().catch(() => (opened.broken = true));
    return opened;
  }

  function session(id) {
    const path = `/sessions/${id}`;
    const turns = () => all(`${path}/turns`);
    const tipThat = (holds) =>
      eventually(async () => {
        const tip = (await turns()).at(-1);
        expect(holds(tip) || tip.state).toBe(true);
        return tip;
      });
    const self = {
      id,
      path,
      turns,
      /** Oldest first. */
      events: async (type?) =>
        (await all(`${path}/events`))
          .map(({ event }) => event)
          .filter((event) => !type || event.type === type)
          .reverse(),
      paused: () => tipThat(isPaused),
      ended: (status = 'done') => tipThat((tip) => tip.state.status === status && !isPaused(tip)),
      startTurn: (input, previous_turn_id?) =>
        request('POST', `${path}/turns`, { input, previous_turn_id, stream: false }),
      streamTurn: (input, previous_turn_id?) =>
        stream(`${path}/turns`, {
          method: 'POST',
          headers: JSON_TYPE,
          body: JSON.stringify({ input, previous_turn_id }),
        }),
      postEvents: (turn, events) => request('POST', `${path}/turns/${turn.id}/events`, { events }),
      answer: (turn, items) =>
        turn.state.status === 'paused' ? self.postEvents(turn, items) : self.startTurn(items, turn.id),
      subscribe: (turn, query = '', headers = {}) => stream(`${path}/turns/${turn.id}/subscribe${query}`, { headers }),
    };
    return self;
  }

  return { request, must, all, stream, session };
}
