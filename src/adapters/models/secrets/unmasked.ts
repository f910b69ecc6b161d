import type { Json } from '../json.js';

// The texts of a request that masking would break.

const MAY_BE_A_FILE = new Set([
  'data',
  'file_data',
  'url',
  'image_url',
  'result',
  'bytesBase64Encoded',
  'encodedVideo',
]);
const BASE64_START = /^(?:data:[^,]{0,100};base64,|[\w+/-]{256})/;
const NOT_BASE64 = /[^\w+/=\r\n-]/g;

export function isFile(key: string, text: string): boolean {
  const start = MAY_BE_A_FILE.has(key) && BASE64_START.exec(text);
  if (!start) return false;
  NOT_BASE64.lastIndex = start[0].length;
  return !NOT_BASE64.test(text);
}

/** Whether a field of the object under `name` is a call's input or a tool's result, whose keys are the tool's choice. */
export const holdsToolData = ({ type }: Json, name: string, key: string): boolean =>
  key === 'input' ? type === 'tool_use' : key === 'args' || (key === 'response' && name.startsWith('function'));

/** Whether a field of the object under `name` is for the provider to check or to use, and not for the model to read. */
export function isForProvider(fields: Json, name: string, key: string): boolean {
  // An MCP server's address, token and headers.
  if (name === 'tools' ? fields.type === 'mcp' : name === 'headers') return true;
  switch (key) {
    // What the provider has signed.
    case 'signature':
    case 'thinking':
    case 'thoughtSignature':
    case 'thought_signature':
    case 'encrypted_content':
    case 'encrypted_index':
      return true;
    // What its hosted shell sends to one domain, and keeps from the model.
    case 'value':
      return name === 'domain_secrets';
    case 'text':
      return name === 'reasoning_details';
    // A link that it fetches, which often carries a token.
    case 'image_url':
    case 'file_url':
    case 'fileUri':
    case 'file_uri':
      return true;
    case 'url':
      return name === 'image_url' || name === 'source';
    default:
      return false;
  }
}
