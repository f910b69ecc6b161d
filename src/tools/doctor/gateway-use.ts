import type { JournalReader } from '../../journal/journal.js';

/** A gateway that no client has used for this long is taken to have been turned off. */
const IN_USE_FOR_MS = 7 * 24 * 60 * 60 * 1000;

async function firstClaim(journal: JournalReader, since?: Date): Promise<Date | undefined> {
  for await (const { event } of journal.read({ events: ['claim'], since })) return new Date(event.at);
  return undefined;
}

/** When a client first used a gateway, or undefined if none is in use. */
export async function gatewayInUseSince(journal: JournalReader): Promise<Date | undefined> {
  return (await firstClaim(journal, new Date(Date.now() - IN_USE_FOR_MS))) && firstClaim(journal);
}
