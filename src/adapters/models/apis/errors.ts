import type { Refusal } from '../../../core/keys/refusal.js';
import type { ErrorShape } from '../api.js';
import type { Json } from '../json.js';
import { dataFrame, typedFrame } from '../sse.js';

// Each API's own shape, and in all of them Intutic's `error.type` and `error.message`.

const openaiBody = ({ code, message }: Refusal): Json => ({ error: { message, type: code, param: null, code } });

export const OPENAI_ERRORS: ErrorShape = {
  body: openaiBody,
  frame: (refusal) => dataFrame(openaiBody(refusal)),
  takesComments: true,
};

export const RESPONSES_ERRORS: ErrorShape = {
  ...OPENAI_ERRORS,
  // The event is documented with its fields at the top, and clients throw for those under `error`.
  frame: (refusal) =>
    typedFrame({
      type: 'error',
      sequence_number: 0,
      code: refusal.code,
      message: refusal.message,
      param: null,
      ...openaiBody(refusal),
    }),
};

const anthropicBody = ({ code, message }: Refusal): Json => ({ type: 'error', error: { type: code, message } });

export const ANTHROPIC_ERRORS: ErrorShape = {
  body: anthropicBody,
  frame: (refusal) => typedFrame(anthropicBody(refusal)),
  takesComments: true,
};

const GOOGLE_STATUSES: Record<number, string> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  500: 'INTERNAL',
  504: 'DEADLINE_EXCEEDED',
};

const googleBody = ({ status, code, message }: Refusal): Json => ({
  error: {
    code: status,
    message,
    status: GOOGLE_STATUSES[status] ?? (status < 500 ? 'INVALID_ARGUMENT' : 'UNAVAILABLE'),
    type: code,
  },
});

export const GOOGLE_ERRORS: ErrorShape = {
  body: googleBody,
  frame: (refusal) => dataFrame(googleBody(refusal)),
  takesComments: false,
};
