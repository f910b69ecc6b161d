import { expect, it } from '@jest/globals';
import { OpenConversations } from '../../src/adapters/models/open-conversations.js';

it('parses a conversation once while there is room, and again once it has given up its room', () => {
  const conversations = new OpenConversations(100);
  const [first, second, third] = ['first', 'second', 'third'].map((name) => ({ name }));
  const parsed = [];
  function use(request) {
    const conversation = conversations.of(request, 40, () => {
      parsed.push(request.name);
      return [{ kind: 'user', content: request.name }];
    });
    expect(conversation).toEqual([{ kind: 'user', content: request.name }]);
  }

  [first, second, first, second].forEach(use);
  expect(parsed.splice(0)).toEqual(['first', 'second']);

  [third, second, first].forEach(use);
  expect(parsed.splice(0)).toEqual(['third', 'first']);

  conversations.close(first);
  [third, second].forEach(use);
  expect(parsed).toEqual(['third']);
});
