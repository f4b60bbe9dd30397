import { pino } from 'pino';
import { expect, it } from 'vitest';
import { RolloutLogger } from './rollout-logger';

const template = { spec: { containers: [{ image: 'shop:v2', env: [{ value: 'hunter2' }] }] } };
const revisions = { x: { hash: 'x', number: 2, template } };
const runs = { step: { run: 'r', args: { key: 'correct-horse' } } };
const releasing = { id: { name: 'shop' }, revisions, runs, config: {}, release: { revision: 'x' } };
const about = { rollout: 'n/shop', release: 2 };

function setUp() {
  const lines = [];
  const logger = pino({}, { write: (line) => lines.push(line) });
  const log = new RolloutLogger(logger, () => releasing);
  return { log, lines, entries: () => lines.map((line) => JSON.parse(line)) };
}

it("keeps a user's text on one short line, and templates and reasons out", () => {
  const { log, lines, entries } = setUp();
  const stored = { stream: 'n/shop', origin: { actor: 'a\nb', reason: 'hunter2' } };
  const reason = `correct-horse a\n\x1b[2J\u2028${'x'.repeat(5000)}`;
  for (const event of [
    { type: 'RevisionRequested', revision: revisions.x },
    { type: 'ReleaseAborted', revision: 'x', reason },
  ])
    log.event({ stored, event, before: releasing, after: { ...releasing, release: undefined } });
  expect(entries()).toMatchObject([about, about]);
  expect(lines.join()).not.toMatch(/hunter2|horse/);
  for (const { actor, msg } of entries()) expect(actor + msg).toMatch(/^[ -~]{9,1100}$/);
});

it('has one line for a wait however many passes it lasts, and warns of a blocked rollout', () => {
  const { log, entries } = setUp();
  const wait = (step, activity, reason) => ({ step, activity, reason, since: 0 });
  const passes = [
    undefined,
    wait('verify', 'draining v2', 'listener 80'),
    wait('drain', 'draining v2', 'requests are finishing'),
    undefined,
    undefined,
    wait('blocked', 'blocked', 'no Service correct-horse'),
  ];
  passes.forEach((now, n) => log.waits('n/shop', passes[n - 1], now));
  expect(entries()).toMatchObject([
    { ...about, level: 30, msg: 'wait ended: draining v2' },
    { ...about, level: 40, msg: 'wait began: blocked: no Service *****' },
  ]);
});

it('names the rollout and the release of an error', () => {
  const { log, entries } = setUp();
  log.error('n/shop', new Error('a bug'));
  log.warn('n/shop', new Error('a refusal'), 'not up to date');
  expect(entries()).toMatchObject([about, about]);
});
