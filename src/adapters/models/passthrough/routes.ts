import type { Trace } from '../../../journal/proxy-events.js';
import type { Dialect } from '../upstreams.js';

/** A route that carries no calls, and whose body or answer may be binary, large or streamed. */
export interface PassthroughRoute {
  /** `files` is for all that costs nothing by the request. */
  readonly api: Trace['api'];
  /** Its answer names something that the provider now keeps for the caller. */
  readonly creates?: true;
  /** It lists what the provider keeps, at most this many to a page. */
  readonly pageSize?: number;
  /** The size of its file was declared in an earlier request. */
  readonly isPart?: true;
  /** Gemini's upload, which is started in one request and sent in others. */
  readonly isResumable?: true;
}

const { raw } = String;
const WORD = raw`\w[\w-]*`;
/** A pattern's one capture is the id of what the caller must own. */
const ID = `(${WORD})`;
const GOOGLE = '/v1(?:beta|alpha)?';
const MODEL = raw`${GOOGLE}/models/\w[\w.-]*`;
const FILE = `${GOOGLE}/(files/${WORD})`;
const STORE = `${GOOGLE}/(fileSearchStores/${WORD})`;

const api = 'files';

export const PASSTHROUGH_ROUTES: Record<Dialect, [string, PassthroughRoute][]> = {
  openai: [
    ['POST /images/(?:generations|edits|variations)', { api: 'images' }],
    ['POST /audio/speech', { api: 'speech' }],
    ['POST /audio/(?:transcriptions|translations)', { api: 'transcription' }],
    ['POST /decisions', { api: 'decisions' }],
    [`POST /videos(?:/edits|/extensions|/${ID}/remix)?`, { api: 'video', creates: true }],
    ['POST /content_provenance_checks', { api }],
    ['POST /(?:files|uploads|vector_stores)', { api, creates: true }],
    ['GET /files', { api, pageSize: 10_000 }],
    ['GET /(?:videos|vector_stores)', { api, pageSize: 100 }],
    [`(?:GET|DELETE) /(?:files|videos)/${ID}(?:/content)?`, { api }],
    [`POST /uploads/${ID}/parts`, { api, isPart: true }],
    [`POST /uploads/${ID}/complete`, { api, creates: true }],
    [`POST /uploads/${ID}/cancel`, { api }],
    [`(?:GET|POST|DELETE) /vector_stores/${ID}(?:/search|/files(?:/${WORD}(?:/content)?)?)?`, { api }],
    [`(?:GET|POST) /vector_stores/${ID}/file_batches(?:/${WORD}(?:/cancel|/files)?)?`, { api }],
  ],
  anthropic: [
    ['POST /v1/files', { api, creates: true }],
    ['GET /v1/files', { api, pageSize: 1000 }],
    [`(?:GET|DELETE) /v1/files/${ID}(?:/content)?`, { api }],
  ],
  google: [
    [`POST ${MODEL}:predict`, { api: 'images' }],
    [`POST ${MODEL}:predictLongRunning`, { api: 'video', creates: true }],
    [`GET ${MODEL}/(operations/${WORD})`, { api, creates: true }],
    [`POST /upload${GOOGLE}/files`, { api, creates: true, isResumable: true }],
    [`GET ${GOOGLE}/files`, { api, pageSize: 100 }],
    [`(?:GET|DELETE) ${FILE}(?::download)?`, { api }],
    [`POST ${GOOGLE}/fileSearchStores`, { api, creates: true }],
    [`GET ${GOOGLE}/fileSearchStores`, { api, pageSize: 20 }],
    [`POST /upload${STORE}:uploadToFileSearchStore`, { api, isResumable: true }],
    [`POST ${STORE}:importFile`, { api }],
    [`(?:GET|DELETE) ${STORE}(?:/documents(?:/${WORD})?|(?:/upload)?/operations/${WORD})?`, { api }],
  ],
};
