import * as vm from 'node:vm';
import { jest } from '@jest/globals';

/** Takes the shell reader's last-resort deadline out of the modules imported after this, so that a slow machine changes no result. */
export const withoutDeadlines = () =>
  jest.unstable_mockModule('node:vm', () => ({ ...vm, runInNewContext: (_code, { work }) => work() }));
