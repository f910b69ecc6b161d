/** Providers whose clients read none of the URLs that `exec` sets, by the variables that show one to be in use. */
const PROVIDERS: Record<string, readonly string[]> = {
  'Amazon Bedrock': ['AWS_BEARER_TOKEN_BEDROCK', 'CLAUDE_CODE_USE_BEDROCK'],
  Azure: ['AZURE_OPENAI_API_KEY', 'AZURE_OPENAI_ENDPOINT', 'AZURE_API_KEY', 'CLAUDE_CODE_USE_FOUNDRY'],
  Cerebras: ['CEREBRAS_API_KEY'],
  Cohere: ['COHERE_API_KEY', 'CO_API_KEY'],
  DeepSeek: ['DEEPSEEK_API_KEY'],
  Fireworks: ['FIREWORKS_API_KEY'],
  'Google through the AI SDK': ['GOOGLE_GENERATIVE_AI_API_KEY'],
  Groq: ['GROQ_API_KEY'],
  Mistral: ['MISTRAL_API_KEY'],
  Ollama: ['OLLAMA_HOST', 'OLLAMA_API_KEY'],
  OpenRouter: ['OPENROUTER_API_KEY'],
  Perplexity: ['PERPLEXITY_API_KEY'],
  Together: ['TOGETHER_API_KEY', 'TOGETHER_AI_API_KEY'],
  "Vercel's AI Gateway": ['AI_GATEWAY_API_KEY'],
  'Vertex AI': ['GOOGLE_GENAI_USE_VERTEXAI', 'GOOGLE_VERTEX_PROJECT', 'CLAUDE_CODE_USE_VERTEX'],
  xAI: ['XAI_API_KEY'],
};

/** A warning, if the command is set up for a provider that it would reach without the proxy. It quotes no value. */
export function unroutedWarning(env: NodeJS.ProcessEnv): string | undefined {
  const found = Object.entries(PROVIDERS).flatMap(([provider, names]) => {
    const name = names.find((each) => !/^(?:0|false|)$/i.test(env[each]?.trim() ?? ''));
    return name ? `${provider} (${name})` : [];
  });
  if (found.length === 0) return undefined;
  return `exec cannot route ${found.join(', ')}. Such requests go round the proxy, unless their client is given its URL.`;
}
