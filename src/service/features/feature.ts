import type { RequestListener } from 'node:http';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { Observable } from 'rxjs';
import type { Claims } from '../../adapters/trueforge/session/claims.js';
import type { Gatekeeper, GateProblem } from '../../core/gatekeeper.js';
import type { Controls } from '../../core/holds/controls.js';
import type { Keyring } from '../../core/keys/keyring.js';
import type { JournalLimits } from '../../core/limits/limits.js';
import type { Readiness } from '../../integrations/telemetry/readiness.js';
import type { Fold } from '../../journal/fold.js';
import type { Follower } from '../../journal/follower.js';
import type { Journal, Snapshot } from '../../journal/journal.js';
import type { Store } from '../../journal/store/open.js';
import type { LocalRules } from '../../policy/sop-folder.js';
import type { Port } from '../api/app.js';
import type { Identify } from '../api/auth.js';
import type { Checkpoints } from '../integrity/checkpoints.js';
import type { ServiceSettings } from '../settings/run-settings.js';

/** One unbroken time as the replica that answers pauses. */
export interface Term {
  /** Refuses to append once another replica has taken over. */
  readonly journal: Journal;
  /** Its problems are forgotten when the term ends. */
  readonly readiness: Readiness;
  /** Throws if the lease has lapsed. It asks no database. */
  readonly assertLeading: () => void;
}

/** What a long-running process gives each of its features. */
export interface Service {
  readonly settings: ServiceSettings;
  readonly journal: Journal;
  readonly store: Store;
  readonly follower: Follower;
  readonly checkpoints: Checkpoints;
  /** Keeps a fold up to date with the journal, and saves it now and then. One name gives one view. */
  readonly view: <State>(fold: Fold<State>) => Promise<Snapshot<State>>;
  readonly controls: Controls;
  readonly keyring: Keyring;
  readonly claims: Claims;
  /** For the hashes of calls that hold a secret. */
  readonly hashKey: Buffer;
  /** The counts of `max_sum` and `max_calls`, for each `JournalSession`. */
  readonly limits: JournalLimits;
  /** Both give their latest value to a late subscriber. */
  readonly localRules: Observable<LocalRules>;
  readonly gatekeepers: Observable<Gatekeeper>;
  readonly metrics: Registry;
  readonly readiness: Readiness;
  readonly log: Logger;
  readonly onProblem: (problem: GateProblem) => void;
  /** Emits when the process starts to shut down, and to anyone who subscribes after that. */
  readonly stopping: Observable<unknown>;
  /** For the watcher's job of answering pauses: makes it anew for each term, with the views up to date. */
  readonly whileLeading: <T>(job: (term: Term) => Observable<T>) => Observable<T>;
  readonly isLeading: () => boolean;
}

export interface Feature {
  /** Routes that anyone may call. */
  readonly open?: (app: FastifyInstance) => void | Promise<void>;
  /** Routes under `/api`, which need the token or a named key. */
  readonly api?: (api: FastifyInstance) => void | Promise<void>;
  /** Lets others than the bearers of keys into `/api`. */
  readonly identify?: Identify;
  /** A port of its own on the service's host, where nothing else is served. The log names it after the feature. */
  readonly listener?: Port & { readonly handle: RequestListener };
  /** The process's main job. Shutdown waits a few seconds for it to complete. */
  readonly work?: Observable<unknown>;
  /** Runs in every process, until shutdown. */
  readonly background?: Observable<unknown>;
  /** Runs in only one of the processes that share a store. It may be unsubscribed, and subscribed again later. */
  readonly singletonJob?: Observable<unknown>;
  /** Called at shutdown, in the process that ran its singleton job. */
  readonly flush?: () => Promise<void>;
}

export type FeatureOf = (service: Service) => Feature | Promise<Feature>;
