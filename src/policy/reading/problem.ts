import { messageOf } from '../../util/errors.js';

export interface RuleProblem {
  readonly file: string;
  readonly line: number;
  readonly severity: 'error' | 'warning';
  readonly message: string;
}

export const problemText = ({ file, line, message }: RuleProblem): string => `${file}:${line}: ${message}`;

/** Gathers what is wrong with one file, so that its author hears of every fault at once. */
export class Report {
  readonly problems: RuleProblem[] = [];

  constructor(readonly file: string) {}

  get hasErrors(): boolean {
    return this.problems.some(({ severity }) => severity === 'error');
  }

  error(line: number, message: string): void {
    this.problems.push({ file: this.file, line, severity: 'error', message });
  }

  warning(line: number, message: string): void {
    this.problems.push({ file: this.file, line, severity: 'warning', message });
  }

  /** Reads a key's value. If that throws, the error is reported and the result is undefined. */
  attempt<T>(key: string, line: number, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      this.error(line, `${key}: ${messageOf(error)}`);
      return undefined;
    }
  }
}
