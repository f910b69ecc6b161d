import { expect, it } from '@jest/globals';
import { decimalOfJson, decimalText } from '../../../src/policy/limits/decimal.js';
import { emptyHistory } from '../../../src/policy/history.js';
import { parseJson } from '../../../src/util/json.js';
import { call, policyOf } from '../support.js';

const isBlocked = (when, json) =>
  policyOf('deny_tools: pay', `when: ${when}`).match(call('pay', parseJson(json)), json, emptyHistory()).length > 0;

it.each([
  ['input.id == 1234567890123456789', '{"id":1234567890123456789}', true],
  ['input.id == 1234567890123456789', '{"id":1234567890123456788}', false],
  ['input.id == 1234567890123456789', '{"id":1234567890123456789.00}', true],
  ['input.id == 1234567890123456789', '{"id":1.234567890123456789E18}', true],
  ['input.id == -9007199254740993', '{"id":-9007199254740993}', true],
  ['input.id > 9007199254740992', '{"id":9007199254740993}', true],
  ['input.id > 9007199254740993', '{"id":9007199254740993}', false],
  ['input.id > 0.5', '{"id":9007199254740993}', true],
  ['input.to.exists(one, one.id in [7, 1234567890123456789])', '{"to":[{"id":1234567890123456789}]}', true],
  ['input.to.exists(one, one.id in [7, 1234567890123456789])', '{"to":[{"id":1234567890123456790}]}', false],
  ['string(input.id).endsWith("891")', '{"id":123456789012345678901234567891}', true],
  ['string(input.id).endsWith("891")', '{"id":123456789012345678901234567890}', false],
  // The first is true only unrounded, and the next two only rounded.
  ['input.amount > 500', '{"amount":500.00000000000000001}', true],
  ['input.amount >= 500', '{"amount":499.99999999999999999}', true],
  ['input.amount == 0', '{"amount":-1e-400}', true],
  ['input.amount > 500', '{"amount":499.99999999999999999}', false],
  ['input.amount < -500', '{"amount":-499.99999999999999999}', false],
  ['input.amount > 1', '{"amount":0.10000000000000001}', false],
])('%s on %s is %s', (when, json, expected) => {
  expect(isBlocked(when, json)).toBe(expected);
});

it.each([
  ['9007199254740993', '9007199254740993'],
  ['0', '0'],
  ['19.99', '19.99'],
  ['1E3', '1000'],
  ['1e-999999999', '0.000000000000000001'],
  [`1.${'0'.repeat(1000)}1`, '1.000000000000000001'],
])('sums a number exactly, or rounds it up: %#', (text, sum) => {
  expect(decimalText(decimalOfJson(text))).toBe(sum);
});
