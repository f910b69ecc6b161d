import type { EventSourceMessage } from 'eventsource-parser';

/** An event as it came. Its JSON is not touched, so no number loses a digit. */
export function frameOf({ event, id, data }: EventSourceMessage): string {
  const lines = data.includes('\n') ? data.replaceAll('\n', '\ndata: ') : data;
  return `${id === undefined ? '' : `id: ${id}\n`}${event ? `event: ${event}\n` : ''}data: ${lines}\n\n`;
}
