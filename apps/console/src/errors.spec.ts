import { expect, it } from 'vitest';
import { explain } from './errors';

it.each([
  [
    'you asked for it, so others have to approve it',
    'You asked for it, so others have to approve it.',
  ],
  ['revision 2 is not held.', 'Revision 2 is not held.'],
  ['v2 is being released', 'v2 is being released.'],
  ['reason: is required', 'reason: is required.'],
])('makes a sentence of "%s"', (message, sentence) => {
  expect(explain(new Error(message))).toBe(sentence);
});
