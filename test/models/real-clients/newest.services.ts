import { newestLtsNode } from '../../support/nodes.js';
import { clientCases, clientsOf } from './cases.js';

const NEWEST = clientsOf({
  openai: 'openai-7',
  anthropic: '@anthropic-ai/sdk',
  google: 'google-genai-3',
  ai: 'ai-7',
  aiOpenai: 'ai-sdk-openai-4',
  aiAnthropic: 'ai-sdk-anthropic-4',
  aiGoogle: 'ai-sdk-google-4',
});

clientCases([...NEWEST, ['@anthropic-ai/sdk, thread', 'messagesThread', ['@anthropic-ai/sdk']]], newestLtsNode);
