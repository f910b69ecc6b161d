// TrueForge's stored events, with no more fields than a test needs.

export const wireCall = (id, text = '{}', info = { type: 'mcp', name: 'shell', server_name: 'ops' }) => ({
  id,
  function: { name: info?.name ?? 'shell', arguments: text },
  tool_info: info,
});

export const message = (id, callIds, thread_id = 'main') => ({
  type: 'model.message',
  id,
  thread_id,
  tool_calls: callIds.map((callId) => wireCall(callId)),
});

export const request = (source_event_id, callIds, more = {}) => ({
  type: 'tool.approval_required',
  id: `ask-${source_event_id}`,
  thread_id: 'main',
  tool_calls: callIds.map((id) => ({ id, source_event_id })),
  ...more,
});

export const approval = (tool_call_id, status = 'allow', thread_id = 'main') => ({
  type: 'user.tool_approval',
  thread_id,
  tool_call_id,
  approval: { status },
});

export const response = (tool_call_id, content = 'ok') => ({ type: 'tool.response', tool_call_id, content });
export const created = (input = [], previous_turn_id = null) => ({ type: 'turn.created', input, previous_turn_id });
export const update = (status) => ({ type: 'turn.update', state: { status } });
export const done = (required_actions = [], status = 'done') => ({
  type: 'turn.done',
  state: { status, required_actions },
});

export const inTurn = (turnId, ...events) => events.map((event) => ({ turnId, event }));
