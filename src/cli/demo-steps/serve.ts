import colors from 'picocolors';
import { lastValueFrom, merge } from 'rxjs';
import { printLine } from '../terminal/output.js';
import { agentTraffic } from './agents.js';
import type { Stage } from './stage.js';
import { clientTraffic } from './traffic.js';

/** Keeps every adapter busy until the demo is interrupted. */
export async function serveDemo(stage: Stage): Promise<void> {
  const { urls, token, trueforge, verdicts } = stage;
  await printLine(`\n   ${colors.cyan(`${urls.service}/#token=${token}&period=5m`)}\n`);
  await printLine('That link signs you in to the console, where calls arrive from all five adapters.');
  await printLine('A refund waits for you under Holds. Ctrl-C stops the demo.');
  await lastValueFrom(merge(agentTraffic(trueforge, urls.gateway), clientTraffic(stage), verdicts));
}
