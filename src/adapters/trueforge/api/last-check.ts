import type { Dispatcher } from 'undici';

/**
 * Calls `check` just before a request's first byte is written, and fails the request with whatever it throws.
 * Making a request takes several ticks, and connecting may take seconds: time enough for a lease to lapse.
 */
export const checkBeforeWriting = (dispatcher: Dispatcher, check: () => void): Dispatcher =>
  dispatcher.compose((dispatch) => (options, handler) => {
    const start = handler.onRequestStart?.bind(handler);
    handler.onRequestStart = (controller, context) => {
      start?.(controller, context);
      try {
        check();
      } catch (error) {
        controller.abort(error as Error);
      }
    };
    return dispatch(options, handler);
  });
