import { expect } from '@jest/globals';
import { TestScheduler } from 'rxjs/testing';

export const marbles = (test) => new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(test);
