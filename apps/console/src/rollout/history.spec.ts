import { expect, it } from 'vitest';
import { extendHistory } from './history';

const entries = (hashes) => [...hashes].map((hash) => ({ hash }));

it.each([
  ['is read whole at first', '', 'abc', [0]],
  ['is read on from its last entry', 'abc', 'abcde', [2]],
  ['is read again once a restore has cut it short', 'abc', 'a', [2, 0]],
  ['is read again once a restore has led to other events', 'abc', 'axyz', [2, 0]],
])('a history %s', async (_title, known, stored, starts) => {
  const asked = [];
  async function* history(_id, afterVersion) {
    asked.push(afterVersion);
    yield* entries(stored).slice(afterVersion);
  }
  expect(await extendHistory({ history }, {}, entries(known))).toEqual(entries(stored));
  expect(asked).toEqual(starts);
});
