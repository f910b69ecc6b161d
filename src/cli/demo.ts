import { Command } from 'commander';
import { serveDemo } from './demo-steps/serve.js';
import { openStage } from './demo-steps/stage.js';
import { heading, tour } from './demo-steps/tour.js';
import { printLine } from './terminal/output.js';

async function demo({ serve }: { serve?: boolean }): Promise<void> {
  await heading('trueforge-bridge demo');
  await printLine('The bridge, its rules and its journal are real. The agents, tools and models are simulated,');
  await printLine('so none of their commands touches this machine and nothing is spent.');
  try {
    await (serve ? serveDemo : tour)(await openStage());
  } catch (error) {
    // Once the failure has been reported, the other parts must not keep the process alive.
    setImmediate(() => process.exit());
    throw error;
  }
}

export const command = new Command('demo')
  .description('Watch each adapter judge the calls of simulated agents')
  .option('--serve', 'keep it running, with traffic and a call to approve in the web console')
  .action(demo);
