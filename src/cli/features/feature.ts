import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { Observable } from 'rxjs';
import type { Controls } from '../../control/controls.js';
import type { Gatekeeper, Problem } from '../../gate/gatekeeper.js';
import type { Fold } from '../../journal/fold.js';
import type { Follower } from '../../journal/follower.js';
import type { Journal, Snapshot } from '../../journal/journal.js';
import type { Store } from '../../journal/store/open.js';
import type { Keyring } from '../../keys/keyring.js';
import type { LocalRules } from '../../policy/sop-folder.js';
import type { Readiness } from '../../server/readiness.js';
import type { ServiceSettings } from '../run-settings.js';

/** What a long-running process, `run` or `proxy`, gives each of its features. */
export interface Service {
  readonly settings: ServiceSettings;
  readonly journal: Journal;
  readonly store: Store;
  readonly follower: Follower;
  /** Keeps a fold level with the journal, and saves it now and then. One name gives one view. */
  readonly view: <State>(fold: Fold<State>) => Promise<Snapshot<State>>;
  readonly controls: Controls;
  readonly keyring: Keyring;
  /** Both give their latest value to a late subscriber. */
  readonly localRules: Observable<LocalRules>;
  readonly gatekeepers: Observable<Gatekeeper>;
  readonly metrics: Registry;
  readonly readiness: Readiness;
  readonly log: Logger;
  readonly onProblem: (problem: Problem) => void;
  /** Emits when the process starts to shut down, and to anyone who subscribes after that. */
  readonly stopping: Observable<unknown>;
}

export interface Feature {
  /** Routes that anyone may call. */
  readonly open?: (app: FastifyInstance) => void | Promise<void>;
  /** Routes under `/api`, which need the token or a named key. */
  readonly api?: (api: FastifyInstance) => void | Promise<void>;
  /** The process's main job. Shutdown waits a few seconds for it to complete. */
  readonly work?: Observable<unknown>;
  /** Runs in every process, until shutdown. */
  readonly background?: Observable<unknown>;
  /** Runs in only one of the processes that share a store, until shutdown. */
  readonly errand?: Observable<unknown>;
  /** Called at shutdown, in the process that ran the errands. */
  readonly flush?: () => Promise<void>;
}

export type FeatureOf = (service: Service) => Feature | Promise<Feature>;
