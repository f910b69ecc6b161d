import { randomBytes } from 'node:crypto';
import { stringifyJson } from '../../../util/json.js';
import { type Answer, type Asked, CUT_OFF, type RefusedCall, type WireCall } from '../api.js';
import { type Json, objectOf, objectsOf, textOf } from '../json.js';

// The items of the Responses API, which has a type of call and of result for each kind of tool.

const APPROVAL = 'mcp_approval_request';
const CALLS = new Set([
  APPROVAL,
  'function_call',
  'custom_tool_call',
  'local_shell_call',
  'apply_patch_call',
  'computer_call',
]);

/** These have a `call_id`, but the provider runs them. */
const HOSTED = new Set(['program', 'multi_agent_call', 'clock_call']);

/** Whether the client is asked to act on the item. A type that is new here counts, if it has a `call_id`. */
export function isCall(item: Json): boolean {
  const type = textOf(item.type) ?? '';
  if (type === 'shell_call') return objectOf(item.environment).type !== 'container_reference';
  if (CALLS.has(type)) return true;
  if (HOSTED.has(type) || item.execution === 'server') return false;
  return type === 'tool_search_call' || (Boolean(item.call_id) && !type.endsWith('_output'));
}

/** A built-in tool is named after its type, and its arguments are put where rules look for them. */
function inputOf(item: Json): unknown {
  const { type, id, call_id, status, name, ...rest } = item;
  const action = objectOf(item.action);
  if (type === 'custom_tool_call') return { input: item.input };
  if (type === 'local_shell_call') return { ...action, cwd: action.working_directory ?? undefined };
  // The client runs each command alone. They are also joined, for rules that look at `command` in any shell tool.
  if (type === 'shell_call') return { commands: action.commands, command: [action.commands].flat().join('\n') };
  if (type === 'apply_patch_call') return item.operation;
  if (type === 'computer_call') return { action: item.action, actions: item.actions };
  return item.arguments ?? rest;
}

/** Codex puts the tools of the MCP server `github` in the namespace `mcp__github`, and once did in `mcp__github__`. */
function namespaceOf({ namespace }: Json): Pick<WireCall, 'server' | 'group'> {
  const group = textOf(namespace);
  return { group, server: group?.match(/^mcp__(.+?)(?:__)?$/s)?.[1] };
}

export function callOf(item: Json): WireCall {
  const isApproval = item.type === APPROVAL;
  return {
    id: textOf(isApproval ? item.id : item.call_id),
    name: textOf(item.name) ?? textOf(item.type)?.replace(/_call$/, ''),
    arguments: typeof item.arguments === 'string' ? item.arguments : stringifyJson(inputOf(item)),
    fault: item.status === 'incomplete' ? CUT_OFF : undefined,
    ...(isApproval ? { server: textOf(item.server_label), keepsId: true } : namespaceOf(item)),
  };
}

export const withId = (item: Json, id: string | undefined): Json =>
  item.type === APPROVAL ? item : { ...item, call_id: id };

/** One transparent pixel, since a computer call's result has to be a picture. */
const BLANK_SCREEN =
  'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';

const NO_VIDEO = { duration_seconds: 0, has_audio: false, height: 0, source_fps: 0, width: 0 };

function resultOf({ type, id, call_id, caller }: Json, text: string): Json[] {
  const result = { type: `${String(type)}_output`, call_id, caller };
  const inWords = { role: 'user', content: text };
  switch (type) {
    case APPROVAL:
      return [{ type: 'mcp_approval_response', approval_request_id: id, approve: false, reason: text }];
    case 'shell_call':
      return [{ ...result, output: [{ stdout: '', stderr: text, outcome: { type: 'exit', exit_code: 1 } }] }];
    case 'apply_patch_call':
      return [{ ...result, status: 'failed', output: text }];
    case 'computer_call':
      return [{ ...result, output: { type: 'computer_screenshot', image_url: BLANK_SCREEN } }, inWords];
    case 'tool_search_call':
      return [{ type: 'tool_search_output', call_id, execution: 'client', tools: [] }, inWords];
    case 'video_metadata_call':
      return [{ ...result, output: NO_VIDEO }, inWords];
    case 'video_read_call':
      return [{ ...result, execution: 'client', status: 'completed', output: text }];
    default:
      return [{ ...result, output: text }];
  }
}

export const resultsOf = (items: readonly Json[], refusals: readonly RefusedCall[]): Json[] =>
  items.filter(isCall).flatMap((item, index) => resultOf(item, refusals[index]?.text ?? ''));

export const inputItems = ({ input }: Json): Json[] =>
  typeof input === 'string' ? [{ role: 'user', content: input }] : objectsOf(input);

export const conversationOf = ({ conversation }: Json): string | undefined =>
  textOf(conversation) ?? textOf(objectOf(conversation).id);

/** Reasoning that was neither stored nor sealed cannot be handed back, and ids that lean on it would be looked up. */
function resendable(items: readonly Json[], { isStored }: Asked): readonly Json[] {
  const isLost = (item: Json): boolean => item.type === 'reasoning' && !item.encrypted_content;
  if (isStored || !items.some(isLost)) return items;
  return items
    .filter((item) => !isLost(item))
    .map((item) => (item.type === APPROVAL ? item : { ...item, id: undefined }));
}

export function sequelOf(items: readonly Json[], asked: Asked): Pick<Answer, 'turns' | 'followUp'> {
  const turns: Answer['turns'] = (refusals) => [...resendable(items, asked), ...resultsOf(items, refusals)];
  return {
    turns,
    followUp: (request, refusals) => ({
      ...request,
      // A conversation already holds the request's input and the answer.
      input: request.conversation ? resultsOf(items, refusals) : [...inputItems(request), ...turns(refusals)],
    }),
  };
}

/** Starts the id of a message that the proxy wrote, and that the provider has never heard of. */
const NOTICE_ID = 'msg_bridge';

export const isNotice = ({ id }: Json): boolean => typeof id === 'string' && id.startsWith(NOTICE_ID);

export const noticePart = (text: string): Json => ({ type: 'output_text', text, annotations: [], logprobs: [] });

export const noticeItem = (text: string): Json => ({
  id: NOTICE_ID + randomBytes(12).toString('hex'),
  type: 'message',
  status: 'completed',
  role: 'assistant',
  content: [noticePart(text)],
});

export function completedWith({ output_text, ...response }: Json, output: readonly Json[]): Json {
  return { ...response, status: 'completed', incomplete_details: null, output };
}
