import { stringifyJson } from '../../../util/json.js';
import type { Answer, Relay, Report } from '../api.js';
import { parseObject } from '../json.js';
import type { SseEvent } from '../sse.js';

/** For an API whose every chunk names its answer. A client may take a later attempt's id for the start of another. */
export class OneIdRelay implements Relay {
  #lastChunk = '';

  constructor(
    private readonly relay: Relay,
    private readonly field: string,
    /** That of the first attempt, if this is a later one. */
    private readonly id?: unknown,
  ) {}

  get isOver(): boolean {
    return this.relay.isOver;
  }

  push(event: SseEvent): string {
    const { relay, field, id } = this;
    if (event.data.startsWith('{')) this.#lastChunk = event.data;
    const chunk = id ? parseObject(event.data) : undefined;
    return relay.push(chunk?.[field] ? { ...event, data: stringifyJson({ ...chunk, [field]: id }) } : event);
  }

  end(): Answer {
    return this.relay.end();
  }

  report(): Report {
    return this.relay.report();
  }

  next(): Relay {
    return new OneIdRelay(this.relay.next(), this.field, this.id ?? parseObject(this.#lastChunk)?.[this.field]);
  }
}
