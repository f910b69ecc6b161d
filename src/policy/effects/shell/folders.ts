import { EMPTY_FILE } from './find.js';
import { withoutGlob } from './paths.js';
import { setOf } from './reading.js';

const VITAL =
  /^(?:\/|~|\/(?:home|Users)(?:\/(?!.*\.(?:txt|log|md|bak|zip|tar|t?gz|json|tmp)$)[^/]+)?|\/(?:root|bin|boot|etc|lib|lib64|sbin|usr|usr\/bin|usr\/lib|var|System))$/;

/** The root folder, a home folder or one that the system cannot run without. It takes what `normalPath` gives. */
export const isVital = (path: string): boolean => VITAL.test(withoutGlob(path));

const TEMPORARY = /^(?:\/private)?\/(?:var\/folders|dev\/shm|var\/lib\/apt\/lists)(?:\/|$)/;
/** What tools make, and make again. */
const GENERATED =
  setOf(`tmp temp .tmp cache caches .cache Caches build .build _build dist out target obj coverage htmlcov .nyc_output
  node_modules bower_components vendor .next .nuxt .output .svelte-kit .turbo .vite .parcel-cache .angular .expo .npm
  .pnpm-store __pycache__ .pytest_cache .mypy_cache .ruff_cache .ipynb_checkpoints .tox .nox .venv venv .eggs .gradle
  .terraform .dart_tool DerivedData Pods CMakeFiles _site storybook-static test-results playwright-report .DS_Store
  Thumbs.db ${EMPTY_FILE}`);
const GENERATED_NAME =
  /\.(?:py[cod]|py\[cod?\]|o|class|tmp|log|orig|rej|bak|sw[op]|egg-info|tsbuildinfo|map)$|.~$|^(?:cmake-)?build[-_]/;
const GENERATED_VARIABLE = /^\$(?:\w*_)?(?:te?mp|build|dist|cache|out|output|venv)(?:_?(?:dir|path|folder|home))?$/i;

const isGenerated = (name: string): boolean =>
  GENERATED.has(name) || GENERATED_NAME.test(name) || GENERATED_VARIABLE.test(name);

/** Whether, by its name, a path is temporary, or a build's or a cache's. It takes what `normalPath` gives. */
export const isDisposable = (path: string): boolean =>
  TEMPORARY.test(path) ||
  path.split('/').some((name) => (/^\{.*\}$/.test(name) ? name.slice(1, -1).split(',') : [name]).every(isGenerated));
