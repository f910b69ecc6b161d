import type { FunctionComponent } from 'preact';
import type { Route } from '../data/route.js';
import { Coverage } from './coverage.js';
import { Holds } from './holds.js';
import { Incidents } from './incidents.js';
import { Report } from './report.js';
import { Rules } from './rules.js';
import { Sessions } from './sessions.js';
import { Spend } from './spend.js';
import { Traces } from './traces.js';
import { Verdicts } from './verdicts.js';

export interface View {
  /** In lower case, it is also the view's address. */
  readonly title: string;
  readonly Body: FunctionComponent<Route>;
  /** An SVG path, 16 units square. */
  readonly icon: string;
}

export const VIEWS: readonly [View, ...View[]] = [
  { title: 'Verdicts', Body: Verdicts, icon: 'M1 8h3l2-5.5 4 11L12 8h3' },
  { title: 'Holds', Body: Holds, icon: 'M8 1.5a6.5 6.5 0 1 0 .01 0M6.3 5.7v4.6M9.7 5.7v4.6' },
  { title: 'Sessions', Body: Sessions, icon: 'M2 3.5h1M2 8h1M2 12.5h1M6 3.5h8M6 8h6M6 12.5h8' },
  { title: 'Incidents', Body: Incidents, icon: 'M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.01' },
  { title: 'Rules', Body: Rules, icon: 'M3 1.5h7l3 3v10H3zM5.5 8h5M5.5 11h5' },
  {
    title: 'Coverage',
    Body: Coverage,
    icon: 'M8 1.5l5.5 2V8c0 3-2.5 5.5-5.5 6.5C5 13.5 2.5 11 2.5 8V3.5zM5.8 8l1.6 1.6 3-3.2',
  },
  { title: 'Traces', Body: Traces, icon: 'M2 5h12l-3-3M14 11H2l3 3' },
  { title: 'Spend', Body: Spend, icon: 'M1.5 3.5h13v9h-13zM1.5 6.5h13M4 10h2.5' },
  { title: 'Report', Body: Report, icon: 'M2 14h12M4 11V8M8 11V2.5M12 11V5.5' },
];
