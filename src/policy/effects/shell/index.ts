export { type Action, ACTIONS, type Lane } from './actions/names.js';
export type { Language } from './code/tokens.js';
export { type CommandPattern, parseCommandPattern, runsCommand, runsOnly } from './patterns.js';
export { readShell } from './read.js';
export type { ShellReading } from './reading.js';
