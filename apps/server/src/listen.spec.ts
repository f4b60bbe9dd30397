import { Server } from 'node:net';
import { afterEach, expect, it, vi } from 'vitest';
import { listen } from './listen';

afterEach(() => void vi.restoreAllMocks());

it.each([
  ['::', 'listening', '::'],
  ['::', 'error', '0.0.0.0'],
  ['::1', 'error', '::1'],
])('for %s, where an IPv6 socket gives "%s", binds %s', async (host, event, bound) => {
  vi.spyOn(Server.prototype, 'listen').mockImplementation(function () {
    process.nextTick(() => this.emit(event, new Error('EAFNOSUPPORT')));
    return this;
  });
  const app = { listen: vi.fn() };
  await listen(app, host, 7466);
  expect(app.listen).toHaveBeenCalledExactlyOnceWith(7466, bound, expect.any(Number));
});
