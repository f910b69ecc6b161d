import { fork } from 'node:child_process';
import { Observable } from 'rxjs';
import type { ScanResult } from './scan-process.js';

/** Checks the whole chain in another process, which ends with the subscription. Emits once. */
export const scan = new Observable<ScanResult>((subscriber) => {
  const end = (result: ScanResult): void => {
    subscriber.next(result);
    subscriber.complete();
  };
  const child = fork(new URL('./scan-process.js', import.meta.url), { stdio: 'ignore', execArgv: [] })
    .on('message', end)
    .on('error', ({ message }) => end({ failure: message }))
    .on('close', (code, signal) => end({ failure: `Its process ended with ${code ?? signal}.` }));
  return () => void child.kill();
});
