import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';
import { startProxy } from '../../support/proxy.js';

export const HELD = 'the-held-key';

export const startKeyedProxy = (upstream, { env, ...options } = {}) =>
  startProxy({
    upstream,
    env: { BRIDGE_OPENAI_API_KEY: HELD, BRIDGE_ANTHROPIC_API_KEY: HELD, BRIDGE_GOOGLE_API_KEY: HELD, ...env },
    ...options,
  });

export const newKey = async (proxy, name) =>
  /vk_[\w-]+/.exec((await proxy.cli('keys', 'create', name, '--role', 'proxy')).stdout)[0];

export const clientsOf = ({ url }, apiKey) => ({
  apiKey,
  openai: new OpenAI({ baseURL: `${url}/v1`, apiKey, maxRetries: 0 }),
  anthropic: new Anthropic({ baseURL: url, apiKey, maxRetries: 0 }),
  google: new GoogleGenAI({ apiKey, httpOptions: { baseUrl: url, fetch } }),
});

export const fileOf = (content, name = 'notes.txt') => new File([content], name, { type: 'text/plain' });
