import { expect, it } from 'vitest';
import { withoutLiterals } from './literals';
import { withoutQuotations } from './quotations';

it.each([
  ['key s3cr3t-t0ken is bad', 's3cr3t-t0ken', 'key ***** is bad'],
  ['the call to prom.corp:9090 failed', 'https://PROM.corp:9090/x', 'the call to ***** failed'],
  ['{"k":"a\\"b\\nc"}', 'a"b\nc', '{"k":"*****"}'],
  ['?k=a%20b%2Fc&n=1', 'a b/c', '?k=*****&n=1'],
  ['Bearer czNjcjN0LXQwa2Vu', 's3cr3t-t0ken', 'Bearer *****'],
  ['it said s3cr3...', 's3cr3t-t0ken', 'it said *****...'],
  ['İİ 🌊 pin 4711, not 47110', '4711', 'İİ 🌊 pin *****, not 47110'],
  ['failed 1 of 1 measurement', '1', 'failed 1 of 1 measurement'],
  ['half \ud800 a pair', 'half \ud800', '***** a pair'],
])('%j, with the argument %j, is shown as %j', (text, value, shown) => {
  expect(withoutQuotations(text, [value])).toBe(shown);
});

it('leaves alone what only has the name of a field with literals', () => {
  const data = {
    selections: { args: ['a'], command: ['b'], env: ['c'], containers: ['d'] },
    template: { metadata: { labels: { env: 'prod' } }, spec: { containers: [{ name: 'env' }] } },
  };
  expect(withoutLiterals(data)).toEqual(data);
});

it("masks digests of a spec and hashes of events, and keeps a revision's hash", () => {
  const data = { digest: 'a1', configDigest: 'b2', log: { hash: 'c'.repeat(64) }, hash: 'd4' };
  expect(withoutLiterals(data)).toEqual({
    digest: '*****',
    configDigest: '*****',
    log: { hash: '*****' },
    hash: 'd4',
  });
});
