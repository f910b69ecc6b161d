import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { scan, startWith, takeUntil } from 'rxjs';
import { folderChanges } from '../../../streams/folder-changes.js';
import { UserError } from '../../util/errors.js';
import type { Filters } from '../../adapters/models/filters/context.js';
import { FilterChain } from '../../adapters/models/filters/filters.js';
import { type Filter, filtersStamp, loadFilters } from '../../adapters/models/filters/folder.js';
import { Pool } from '../../adapters/models/filters/pool.js';
import type { FilterRefused } from '../../journal/proxy-events.js';
import { isFolder } from '../../policy/sop-location.js';
import { variable, integerVariable } from '../settings/environment.js';
import type { Service } from './feature.js';

const FOLDER = '.intutic/wasm';

function folderIn(name: string): string | undefined {
  const path = variable(name);
  if (path === undefined) return undefined;
  if (isFolder(path)) return resolve(path);
  throw new UserError(`${name} names ${resolve(path)}, which is not a folder. Make it, or unset the variable.`);
}

const filtersDir = (): string =>
  folderIn('BRIDGE_FILTERS_DIR') ?? [resolve(FOLDER), join(homedir(), FOLDER)].find(isFolder) ?? resolve(FOLDER);

const refusalOf = ({ file, module, fault }: Filter): FilterRefused => ({
  event: 'filter_refused',
  at: new Date().toISOString(),
  file,
  message: `The filter ${file} does not load: ${fault}. ${
    module ? 'Its last good version stays in force.' : 'Every request is refused until it is mended or removed.'
  }`,
});

/** The folder's filters, loaded again whenever it changes. */
export function customFilters({ journal, readiness, log, stopping }: Service): Filters {
  const dir = filtersDir();
  const pool = new Pool({
    deadlineMs: integerVariable('BRIDGE_FILTER_DEADLINE_MS', 1000, 1, 60_000),
    root: folderIn('INTUTIC_WASM_MANIFEST_ROOT'),
  });
  const chain = new FilterChain(pool, (filter, text) => log.info({ event: 'filter_log', filter }, text));
  let reported = new Set<string>();

  function use(filters: readonly Filter[]): void {
    if (chain.any || filters.length > 0) {
      const files = filters.flatMap(({ file, module }) => (module ? [file] : []));
      log.info({ event: 'filters', dir, files }, 'Loaded the custom filters.');
    }
    chain.use(filters);
    const missing = filters.find(({ module }) => !module);
    readiness.report('filters', missing && refusalOf(missing).message);

    const refusals = filters.filter(({ fault }) => fault !== undefined).map(refusalOf);
    // The journal logs its own failure.
    journal.append(refusals.filter(({ message }) => !reported.has(message))).catch(() => undefined);
    reported = new Set(refusals.map(({ message }) => message));
  }

  folderChanges(() => filtersStamp(dir), filtersStamp(dir))
    .pipe(
      startWith(undefined),
      scan((previous: Filter[]) => loadFilters(dir, previous), []),
      takeUntil(stopping),
    )
    .subscribe(use);
  return chain;
}
