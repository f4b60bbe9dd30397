import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { evaluate, ExprError, parse } from './index';

const surroundings = {
  now: 1_000_000,
  parseDuration: (text) => (text === '10m' ? 600_000 : undefined),
};
const run = (text: string, result: unknown = null) =>
  evaluate(parse(text), result as never, surroundings);
// `FUZZ_RUNS=1000000 npx vitest run libs/expr` fuzzes for longer, from a fresh seed.
const runs = process.env.FUZZ_RUNS
  ? { numRuns: Number(process.env.FUZZ_RUNS) }
  : { seed: 5, numRuns: 500 };

describe('the forms that templates use', () => {
  it.each([
    ['result[0] >= 0.95', [0.96], true],
    ['result[0] >= .95', [NaN], false],
    ['result.ok == true && result.a.b != "down"', { ok: true, a: { b: 'up' } }, true],
    ["result == 'ok' or result startsWith `fine`", 'fine now', true],
    ['len(result) == 0 || result[0] > 5', [], true],
    ['len(result) > 0 && result[0] > 5', [], false],
    ['max(result) < 3 and min(result, 7) == 1 and mean(result) == 1.5', [1, 2], true],
    ['all(result, # < 5)', [1, 6], false],
    ['all(result[0].Values, {# < 5})', [{ Values: [1, 2] }], true],
    ['any(result.list, {asFloat(.value) > 5})', { list: [{ value: '5.5' }] }, true],
    ['isNaN(result) || result > 1', NaN, true],
    ['isInf(result[-1])', [1, -Infinity], true],
    ['default(result, 0) < 0.05 && (result ?? 2) == 2 && isNil(result?.a?.b)', null, true],
    ['result.code in 200..299 && result.code not in [204]', { code: 201 }, true],
    ['0 < result <= 1', 1.5, false],
    ['result matches "^v\\\\d+$" ? "yes" : "no"', 'v12', 'yes'],
    ['result | filter(# > 1) | map(# * 2) | sum()', [1, 2, 3], 10],
    ['result[1:] == [2, 3]', [1, 2, 3], true],
    ['not result.bad && !false', { bad: false }, true],
    ['-2 ** 2 + 7 % 4 * 1_0 / 4e0', null, 3.5],
    ['now() - duration("10m")', null, 400_000],
    ['date("1970-01-01 00:00:01", "2006-01-02 15:04:05", "UTC")', null, 1000],
    ['asInt(result) == 3', '3', true],
  ])('%s', (text, result, expected) => expect(run(text, result)).toEqual(expected));
});

describe('what is refused', () => {
  it.each([
    ['result >', /syntax error at character 9/],
    ['results > 1', /the only variable is result/],
    ['# > 1', /# is not known here/],
    ['eval("1")', /no function eval/],
    ['constructor("1")', /no function constructor/],
    ['len()', /len does not take 0 arguments/],
    [`${'('.repeat(17)}1${')'.repeat(17)}`, /16 brackets/],
    ['1 + '.repeat(600), /2048 characters/],
  ])('%s, before it runs', (text, message) => expect(() => parse(text)).toThrow(message));

  it.each([
    ['result[0] > 1', [], /outside a list of 0/],
    ['result > 1', 'secret', /^expected a string, but got a number$/],
    ['result < 1', null, /but got nil/],
    ['result.length', [1], /expected a number/],
    ['all(1..9999, all(1..9999, true))', null, /more than 2000000 steps/],
    ['len(0..1e300)', null, /more than 2000000 steps/],
    ['result matches "(a{99}){9}b"', 'a'.repeat(100_000), /more than 2000000 steps/],
  ])('%s, as it runs', (text, result, message) => expect(() => run(text, result)).toThrow(message));

  it('a way out of the result', () => {
    expect(run('[result.constructor, result["__proto__"], "toString" in result]', {})).toEqual([
      null,
      null,
      false,
    ]);
  });
});

describe('properties', () => {
  interface Term {
    text: string;
    value: number;
    binds: number;
  }
  const within = ({ text, binds }: Term, least: number) => (binds < least ? `(${text})` : text);
  const signs = [
    ['+', 1, (a, b) => a + b],
    ['-', 1, (a, b) => a - b],
    ['*', 2, (a, b) => a * b],
    ['/', 2, (a, b) => a / b],
  ] as const;
  const { term } = fc.letrec<{ term: Term }>((tie) => ({
    term: fc.oneof(
      { maxDepth: 5 },
      fc.nat(99).map((value) => ({ text: String(value), value, binds: 3 })),
      fc
        .tuple(tie('term'), fc.constantFrom(...signs), tie('term'))
        .map(([a, [sign, binds, compute], b]) => ({
          text: `${within(a, binds)} ${sign} ${within(b, binds + 1)}`,
          value: compute(a.value, b.value),
          binds,
        })),
    ),
  }));

  it('arithmetic with the fewest brackets means what its tree does', () => {
    fc.assert(
      fc.property(term, ({ text, value }) => Object.is(run(text), value)),
      runs,
    );
  });

  const atoms =
    'result # 0 1.5 -1 1e99 nil true "a" "(" [] .a result[0] result.a result.__proto__'.split(' ');
  const infixes = '+ - * / % ** == < in matches contains && || ?? ..'.split(' ');
  const names =
    'len max median asFloat string first default all map filter duration date isNaN'.split(' ');
  const { phrase } = fc.letrec<{ phrase: string }>((tie) => ({
    phrase: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(...atoms),
      fc
        .tuple(tie('phrase'), fc.constantFrom(...infixes), tie('phrase'))
        .map((parts) => parts.join(' ')),
      fc
        .tuple(fc.constantFrom(...names), fc.array(tie('phrase'), { maxLength: 2 }))
        .map(([name, of]) => `${name}(${of.join()})`),
    ),
  }));
  const damaged = fc
    .tuple(phrase, fc.nat(40), fc.string({ unit: 'binary', maxLength: 3 }))
    .map(([text, at, noise]) => text.slice(0, at) + noise + text.slice(at + 1));

  it('any text and any result give plain data or an ExprError', { timeout: 3_600_000 }, () => {
    const behaves = (text: string, result: unknown) => {
      try {
        return !['function', 'undefined'].includes(typeof run(text, result));
      } catch (error) {
        return error instanceof ExprError;
      }
    };
    fc.assert(fc.property(fc.oneof(phrase, damaged, fc.string()), fc.jsonValue(), behaves), runs);
  });
});
