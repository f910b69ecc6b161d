import { useEffect, useRef, useState } from 'preact/hooks';
import { audit, first, timer } from 'rxjs';
import { withQuery } from './api.js';
import { type Feed, NO_FEED } from './feed.js';
import { verdictFeed, type VerdictFilter } from './verdict-feed.js';

/** While the pointer moves over the rows, and for this long after, they keep still. */
const AIMING_MS = 1500;

/** Call `aim` as the pointer moves: what arrives meanwhile is drawn once it rests. */
export function useFeed(filter: VerdictFilter): { feed: Feed; aim: () => void } {
  const [feed, setFeed] = useState(NO_FEED);
  const aimedAt = useRef(0);
  useEffect(() => {
    setFeed(NO_FEED);
    const atRest = timer(0, 100).pipe(first(() => Date.now() - aimedAt.current > AIMING_MS));
    const subscription = verdictFeed(filter)
      .pipe(audit(({ arrived }) => (arrived === 0 ? timer(0) : atRest)))
      .subscribe(setFeed);
    return () => subscription.unsubscribe();
  }, [withQuery('', filter)]);
  return { feed, aim: () => (aimedAt.current = Date.now()) };
}
