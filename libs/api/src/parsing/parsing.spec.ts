import fc from 'fast-check';
import { PassThrough } from 'node:stream';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { SMALL_BODY } from './body-limits';
import { parseJson } from './json';
import { readBody } from './read-body';

afterEach(() => void vi.useRealTimers());

describe('JSON', () => {
  const parsed = (text, values = 10) => parseJson({ body: Buffer.from(text), values });

  it('may have anything in its strings', () =>
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...'"\\,[{}]é') }), (text) => {
        expect(parsed(JSON.stringify([text]), 1)).toEqual({ value: [text] });
        expect(parsed(JSON.stringify([text, 1]), 1)).toMatchObject({ code: 'too-large' });
      }),
      { seed: 1 },
    ));

  it.each([
    [`[${'1,'.repeat(100)}1]`, 'has more than the limit of 100 JSON values, at byte 200'],
    ['['.repeat(65), 'is nested deeper than the limit of 64 levels, at byte 64'],
    ['{"password": "hunter2",}', 'is not JSON at position 23; send application/json'],
    ['{"password": hunter2}', 'is not JSON; send application/json'],
    ['{"__proto__": {}}', expect.stringContaining('__proto__')],
  ])('%s is refused without being quoted', (text, fault) => {
    expect(parsed(text, 100)).toMatchObject({ fault });
  });
});

describe('a body', () => {
  function reading(headers = {}) {
    const [request, reserve] = [Object.assign(new PassThrough(), { headers }), vi.fn()];
    return { request, reserve, body: readBody(request, SMALL_BODY, reserve) };
  }

  it('is refused unread if it declares too much', async () => {
    const { request, body } = reading({ 'content-length': '65537' });
    await expect(body).rejects.toThrow('a request may have 64 KiB');
    expect(request.readableFlowing).toBeNull();
  });

  it('is counted as it comes if it declares nothing, and left unread past the limit', async () => {
    const { request, reserve, body } = reading();
    for (let n = 0; n < 4; n++) request.write(Buffer.alloc(30_000));
    await expect(body).rejects.toThrow('a request may have 64 KiB');
    expect(reserve.mock.calls.flat()).toEqual([0, 30_000, 60_000]);
    expect(request.isPaused()).toBe(true);
  });

  it('may not come a byte at a time', async () => {
    const { request, body } = reading();
    for (let n = 0; n < 300; n++) request.write('x');
    await expect(body).rejects.toThrow('chunks must average 256 bytes or more');
  });

  it('must end in time, however steadily it comes', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    const { request, body } = reading();
    for (let second = 0; second < 10; second++) {
      request.write('x');
      vi.advanceTimersByTime(1000);
    }
    await expect(body).rejects.toMatchObject({
      problem: { status: 408, detail: 'the body must arrive within 10 s' },
    });
  });

  it('is given up when its sender leaves', async () => {
    const { request, body } = reading();
    request.destroy();
    await expect(body).rejects.toThrow('the body was cut short');
  });
});
