import { stringifyJson } from '../../../util/json.js';
import type { Answer, AnswerContext, Relay, Report } from '../api.js';
import { cutShort, parseAnswer, reportedInStream, unreadableAnswer } from '../failures.js';
import { type Json, numberOf, objectOf, objectsOf, parseObject } from '../json.js';
import { Deferred, ESCAPED_LETTER, frameOf, type SseEvent, typedFrame } from '../sse.js';
import { callOf, isCall, markCutOff, withIds } from './anthropic-blocks.js';
import { Sequel } from './anthropic-thread.js';

const DELTA = '{"type":"content_block_delta"';
const MORE_THAN_DELTA = new RegExp(`tool_use|${ESCAPED_LETTER}`);

const ofType = (data: Json): SseEvent => ({ event: String(data.type), data: stringifyJson(data) });

/** Blocks go on in order, so everything from the first call on is kept until the message stops. */
export class AnthropicRelay implements Relay {
  readonly #blocks: Json[] = [];
  /** The streamed input of each block that has one. */
  readonly #inputs = new Map<Json, string>();
  readonly #deferred = new Deferred((delta) => this.#addDelta(delta));
  /** How many blocks came before the first call. Undefined until there is one. */
  #passed: number | undefined;
  #kept: SseEvent[] = [];
  /** The message, less its content, as its start and deltas describe it. */
  #message: Json = {};
  #usage: Json = {};
  isOver = false;

  constructor(
    private readonly context: AnswerContext,
    /** How many blocks the client has from earlier attempts. Undefined in the first. */
    private readonly offset?: number,
    /** The id of the first attempt, which the client takes for that of the message. */
    private readonly firstId?: unknown,
  ) {}

  push(event: SseEvent): string {
    if (event.data.startsWith(DELTA) && !MORE_THAN_DELTA.test(event.data)) {
      this.#deferred.add(event.data);
      return this.#passOrKeep(event);
    }

    const data = parseAnswer(event.data);
    if (data.type === 'error') throw reportedInStream(frameOf(event));
    if (data.type === 'ping') return frameOf(event);
    if (data.type === 'message_start') return this.#start(event, data);
    if (data.type === 'content_block_start') {
      if (data.index !== this.#blocks.length) throw unreadableAnswer('its blocks are out of order');
      const block = { ...objectOf(data.content_block) };
      if (isCall(block)) {
        // Throws for a delta that came before its block, which a client would drop.
        this.#deferred.flush();
        this.#passed ??= this.#blocks.length;
      }
      this.#blocks.push(block);
    } else if (data.type === 'content_block_delta') this.#deferred.add(event.data);
    else if (data.type === 'content_block_stop' && data.incomplete) return this.#leaveOut(event, data.index);
    else if (data.type === 'message_delta') this.#describe(objectOf(data.delta), data.usage);
    else if (data.type === 'message_stop') this.isOver = true;
    return this.#passOrKeep(event);
  }

  end(): Answer {
    if (!this.isOver) throw cutShort();
    if (this.#passed !== undefined) this.#deferred.flush();
    const blocks = this.#blocks;
    const calls = blocks.filter(isCall).map((block) => callOf(block, this.#inputs.get(block)));
    const sequel = new Sequel(this.context, this.#message, () => this.#wholeBlocks(), this.firstId);
    return {
      calls: markCutOff(calls, blocks, this.#message.stop_reason),
      release: (ids) => {
        sequel.noteRelease(ids);
        const renamed = calls.some(({ id }, index) => id !== ids[index]) ? withIds(blocks, ids) : undefined;
        return this.#kept.map((event) => this.#frame(event, renamed)).join('');
      },
      refuse: (text, refusals) => {
        sequel.noteRefusal(refusals);
        return this.#notice(text);
      },
      turns: sequel.turns,
      followUp: sequel.followUp,
    };
  }

  report(): Report {
    return { model: this.#message.model, usage: this.#usage };
  }

  next(): Relay {
    return new AnthropicRelay(this.context, this.#sentBlocks(), this.firstId ?? this.#message.id);
  }

  /** A message that goes on from the provider's own code starts with its blocks in it. They are sent one by one. */
  #start(event: SseEvent, data: Json): string {
    const message = objectOf(data.message);
    const blocks = objectsOf(message.content);
    this.#describe(message, message.usage);
    if (blocks.length === 0) return this.offset === undefined ? frameOf(event) : '';

    const { stop_reason, container } = message;
    const events = [
      { ...data, message: { ...message, content: [] } },
      ...blocks.flatMap((content_block, index) => [
        { type: 'content_block_start', index, content_block },
        { type: 'content_block_stop', index },
      ]),
      ...(stop_reason ? [{ type: 'message_delta', delta: { stop_reason, container }, usage: this.#usage }] : []),
    ];
    return events.map((each) => this.push(ofType(each))).join('');
  }

  /** A block that stopped half way is no part of the message, and the next takes its index. No client is shown such a call. */
  #leaveOut(stop: SseEvent, index: unknown): string {
    if (index !== this.#blocks.length - 1) throw unreadableAnswer('its blocks are out of order');
    this.#deferred.flush();
    if (!isCall(this.#blocks.pop()!)) return this.#passOrKeep(stop);
    this.#kept = this.#kept.filter(({ data }) => parseObject(data)?.index !== index);
    if (this.#passed === index) this.#passed = undefined;
    return '';
  }

  #wholeBlocks(): Json[] {
    this.#deferred.flush();
    return this.#blocks.map((block) => {
      const input = this.#inputs.get(block);
      return input ? { ...block, input: parseObject(input) ?? {} } : block;
    });
  }

  #describe(fields: Json, usage: unknown): void {
    this.#message = { ...this.#message, ...fields };
    const counts = Object.entries(objectOf(usage)).filter(([, count]) => count !== null);
    this.#usage = { ...this.#usage, ...Object.fromEntries(counts) };
  }

  #addDelta({ index, delta }: Json): void {
    const block = this.#blocks[numberOf(index) ?? -1];
    if (!block) throw unreadableAnswer('it has a delta for no block');
    const { type, partial_json, citation, ...pieces } = objectOf(delta);
    if (typeof partial_json === 'string') this.#inputs.set(block, (this.#inputs.get(block) ?? '') + partial_json);
    if (citation) block.citations = [...objectsOf(block.citations), citation];
    if (isCall(block)) return;
    for (const [key, piece] of Object.entries(pieces)) {
      if (typeof piece === 'string') block[key] = (typeof block[key] === 'string' ? block[key] : '') + piece;
    }
  }

  #passOrKeep(event: SseEvent): string {
    if (this.#passed === undefined) return this.#frame(event);
    this.#kept.push(event);
    return '';
  }

  /** The event as the client must see it: after the blocks of earlier attempts, and with any new id. */
  #frame(event: SseEvent, renamed?: readonly Json[]): string {
    if (!this.offset && !renamed) return frameOf(event);
    const data = parseAnswer(event.data);
    if (typeof data.index !== 'number') return frameOf(event);
    const block = renamed?.[data.index];
    if (block && isCall(block) && data.content_block) data.content_block = block;
    return typedFrame({ ...data, index: data.index + (this.offset ?? 0) });
  }

  #sentBlocks(): number {
    return (this.offset ?? 0) + (this.#passed ?? this.#blocks.length);
  }

  #notice(text: string): string {
    const index = this.#sentBlocks();
    const usage = { output_tokens: 0, ...this.#usage };
    return [
      { type: 'content_block_start', index, content_block: { type: 'text', text: '' } },
      { type: 'content_block_delta', index, delta: { type: 'text_delta', text } },
      { type: 'content_block_stop', index },
      { type: 'message_delta', delta: { stop_reason: 'end_turn', stop_sequence: null }, usage },
      { type: 'message_stop' },
    ]
      .map(typedFrame)
      .join('');
  }
}
