import { clientCases, clientsOf } from './cases.js';

const OLDER = clientsOf({
  openai: 'openai',
  anthropic: 'anthropic-sdk-0',
  google: '@google/genai',
  ai: 'ai-6',
  aiOpenai: '@ai-sdk/openai',
  aiAnthropic: '@ai-sdk/anthropic',
  aiGoogle: '@ai-sdk/google',
});

clientCases(OLDER, () => process.execPath);
