// Plain JavaScript, since the test of the docs copies it into a user's project.
import { setImmediate } from 'node:timers/promises';

/** Small, so that the driver has to follow page tokens. */
const PAGE_SIZE = 3;

function page(items, { page_token = '0' }) {
  const end = Number(page_token) + PAGE_SIZE;
  const pagination = end < items.length ? { next_page_token: String(end) } : {};
  return { data: items.slice(Number(page_token), end), pagination };
}

/** A simulated session behind the interface of `trueforge-core`, where the caller names each turn. */
export function standIn(simulated) {
  const ids = [];

  function turnNamed(id) {
    const view = () => simulated.turns[ids.indexOf(id)];
    return {
      id,
      get state() {
        return view()?.state ?? { status: 'running' };
      },
      async *stream() {
        while (this.state.status === 'running') await setImmediate();
        yield* view().events;
      },
      listEvents: async (request) => page(view().events, request),
    };
  }

  return {
    session_id: simulated.id,
    async createTurn({ turn_id, input }) {
      if (ids.includes(turn_id)) throw new Error(`Turn already exists: ${turn_id}`);
      if (input[0]?.type === 'user.message') simulated.send(input[0].content);
      else if (input.length === 0) simulated.signIn();
      else simulated.answer(input);
      ids.push(turn_id);
      return turnNamed(turn_id);
    },
    getTurn: async (id) => (ids.includes(id) ? turnNamed(id) : undefined),
    async listEvents(request) {
      const items = simulated.turns.flatMap(({ events }, n) => events.map((event) => ({ turn_id: ids[n], event })));
      return page(items.reverse(), request);
    },
  };
}
