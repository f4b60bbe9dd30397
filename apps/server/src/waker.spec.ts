import { expect, it, vi } from 'vitest';
import { Waker } from './waker';

const patiently = { timeout: 20_000 };

function setUp() {
  const agenda = { wake: vi.fn(async (stream) => stream !== 'n/unknown') };
  const queue = { add: vi.fn(async () => true) };
  return { agenda, queue, wake: new Waker(agenda, queue, { note() {} }).wake };
}

it('wakes at once, then once more for a whole burst, for each stream', async () => {
  const { agenda, queue, wake } = setUp();
  for (let n = 0; n < 100; n++) wake('n/a');
  wake('n/b');
  wake('n/unknown');
  expect(agenda.wake.mock.calls.flat()).toEqual(['n/a', 'n/b', 'n/unknown']);
  const jobs = ['n/a', 'n/b', 'n/a'].map((stream) => [stream, 0]);
  await vi.waitFor(() => expect(queue.add.mock.calls).toEqual(jobs), patiently);
});

it('keeps a wake until the database is back', async () => {
  const { agenda, queue, wake } = setUp();
  agenda.wake.mockRejectedValueOnce(new Error('away'));
  wake('n/a');
  await vi.waitFor(() => expect(queue.add).toHaveBeenCalledWith('n/a', 0), patiently);
});
