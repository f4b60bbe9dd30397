import assert from 'node:assert/strict';
import type { ReconcileSchedule, Lease } from '../reconcile-schedule';
import type { SharedCache } from '../shared-cache';
import { DuplicateReceipt, VersionConflict } from '../errors';
import type { Append, EventLog } from '../event-log';

/** An empty store, and a way to let time pass on its clock. */
export interface StoreUnderTest {
  readonly log: EventLog;
  readonly schedule: ReconcileSchedule;
  readonly cache: SharedCache;
  pass(ms: number): Promise<void>;
}

const HOUR_MS = 3_600_000;
const origin = { actor: 'ada', source: 'cli', reason: 'testing' };

function append(stream: string, expectedVersion: number, ...data: unknown[]): Append {
  const events = data.map((each) => ({ type: 'Noted', schemaVersion: 1, data: each }));
  return { stream, expectedVersion, events, origin };
}

async function claim(
  schedule: ReconcileSchedule,
  stream: string,
  leaseMs = HOUR_MS,
): Promise<Lease> {
  const lease = await schedule.claim(stream, leaseMs);
  assert.ok(lease, `${stream} should be claimable`);
  return lease;
}

/** What every `EventLog`, `ReconcileSchedule` and `SharedCache` must do, by title. Run each case on a store of its own. */
export const storeContract: Readonly<Record<string, (store: StoreUnderTest) => Promise<void>>> = {
  async 'reads back what was appended, whole or from a version on'({ log }) {
    const stored = [...(await log.append(append('a', 0, 1, 2)))];
    stored.push(...(await log.append(append('a', 2, { three: [3] }))));
    assert.deepEqual(
      stored.map((event) => [event.stream, event.version, event.type, event.data, event.origin]),
      [1, 2, { three: [3] }].map((data, index) => ['a', index + 1, 'Noted', data, origin]),
    );
    const whole = await log.read('a', 0);
    assert.deepEqual([whole.events, whole.version, whole.baseHash], [stored, 3, undefined]);
    assert.ok(stored.every(({ at }) => at <= whole.now));
    const tail = await log.read('a', 2);
    assert.deepEqual([tail.events, tail.baseHash], [stored.slice(2), stored[1]?.hash]);
    assert.equal((await log.read('a', 3)).baseHash, stored[2]?.hash);
  },

  async 'reads no more than a limit, and still says where the stream ends'({ log }) {
    const stored = await log.append(append('a', 0, 1, 2, 3, 4));
    const [some, rest] = await Promise.all([log.read('a', 1, 2), log.read('a', 1, 9)]);
    assert.deepEqual([some.events, some.version], [stored.slice(1, 3), 4]);
    assert.deepEqual(rest.events, stored.slice(1));
  },

  async 'tells a reader that is ahead of a stream where it ends'({ log }) {
    assert.equal((await log.read('a', 0)).version, 0);
    await log.append(append('a', 0, 1));
    const slice = await log.read('a', 5);
    assert.deepEqual([slice.events, slice.version, slice.baseHash], [[], 1, undefined]);
  },

  async 'lets one of several racing appends in, and none from the future'({ log }) {
    const race = await Promise.allSettled([1, 2, 3].map((n) => log.append(append('a', 0, n, n))));
    const losers = race.filter((result) => result.status === 'rejected');
    assert.equal(losers.filter(({ reason }) => reason instanceof VersionConflict).length, 2);
    await assert.rejects(log.append(append('a', 3, 0)), VersionConflict);
    assert.equal((await log.read('a', 0)).events.length, 2);
  },

  async 'refuses an append that was decided on another history of the same length'({ log }) {
    const [first] = await log.append({ ...append('a', 0, 1), expectedHash: '' });
    await assert.rejects(
      log.append({ ...append('a', 1, 2), expectedHash: 'lost' }),
      VersionConflict,
    );
    await log.append({ ...append('a', 1, 2), expectedHash: first?.hash });
  },

  async 'answers each of many appends at once for itself alone'({ log }) {
    const streams = ['e', 'd', 'c', 'b', 'a'];
    for (const wrong of [undefined, 'c']) {
      const version = (stream: string): number => (!wrong || stream === wrong ? 0 : 2);
      const results = await Promise.allSettled(
        streams.map((stream) => log.append(append(stream, version(stream), stream, 'more'))),
      );
      assert.deepEqual(
        results.map((each) =>
          each.status === 'fulfilled'
            ? each.value.map(({ data }) => data)
            : each.reason instanceof VersionConflict,
        ),
        streams.map((stream) => stream === wrong || [stream, 'more']),
      );
    }
    const slices = await Promise.all([...streams, ...streams].map((stream) => log.read(stream, 1)));
    assert.deepEqual(
      slices.map(({ events }) => events.length),
      [3, 3, 1, 3, 3, 3, 3, 1, 3, 3],
    );
  },

  async 'keeps a receipt with its events or not at all, once per scope and key'({ log }) {
    const receipt = { scope: 'ada', key: 'k', fingerprint: 'f', result: { ok: true } };
    await assert.rejects(log.append({ ...append('a', 1, 1), receipt }), VersionConflict);
    assert.equal(await log.receipt('ada', 'k'), undefined);
    await log.append({ ...append('a', 0, 1), receipt });
    await assert.rejects(log.append({ ...append('b', 0, 1), receipt }), DuplicateReceipt);
    assert.equal((await log.read('b', 0)).version, 0);
    await log.append({ ...append('b', 0, 1), receipt: { ...receipt, scope: 'bob' } });
    assert.deepEqual(await log.receipt('ada', 'k'), receipt);
  },

  async 'stores any text, even NUL and lone surrogates'({ log, schedule }) {
    const text = 'nul \0 half \ud800 quotes \'"\\ {a,b} \n é 🌊';
    const receipt = { scope: text, key: text, fingerprint: text, result: text };
    await log.append({
      ...append('a', 0, { [text]: text }),
      origin: { ...origin, actor: text },
      receipt,
    });
    const [event] = (await log.read('a', 0)).events;
    assert.deepEqual([event?.data, event?.origin.actor], [{ [text]: text }, text]);
    assert.deepEqual(await log.receipt(text, text), receipt);
    await schedule.finish(await claim(schedule, 'a'), { dueInMs: 0, report: text });
    assert.equal(await schedule.report('a'), text);
  },

  async 'feeds all streams in commit order, and lists them by literal prefix'({ log }) {
    for (const stream of ['n/b', 'n/a', 'nn/c']) await log.append(append(stream, 0, stream));
    const page = await log.feed(0, 2);
    const rest = await log.feed(page[1]?.position ?? 0, 2);
    assert.deepEqual(
      [page, rest].map((events) => events.map(({ data }) => data)),
      [['n/b', 'n/a'], ['nn/c']],
    );
    assert.deepEqual(await log.streams('n/'), ['n/a', 'n/b']);
    assert.deepEqual(await log.streams('n_'), []);
    assert.deepEqual(await log.existing(['n/', 'n/b', 'n/z']), ['n/b']);
  },

  async 'offers appended streams, longest overdue first, until they are leased'(store) {
    const { log, schedule } = store;
    await log.append(append('b', 0, 1));
    await store.pass(5);
    await log.append(append('a', 0, 1));
    assert.deepEqual([await schedule.due(9), await schedule.due(1)], [['b', 'a'], ['b']]);
    await claim(schedule, 'b');
    assert.equal(await schedule.claim('b', HOUR_MS), undefined);
    assert.deepEqual(await schedule.due(9), ['a']);
  },

  async "lets no cluster's backlog hide what is due in another, or in none"({ log, schedule }) {
    const firsts = ['eu:a/1', 'a/1', '@Experiment/eu:a/1', '@train/1'];
    for (const stream of [...firsts, 'eu:b/2', 'b/2']) await log.append(append(stream, 0, 1));
    assert.deepEqual((await schedule.due(1)).toSorted(), firsts.toSorted());
  },

  async 'rests a stream until its time, a wake or an append'(store) {
    const { log, schedule } = store;
    const rest = async (version: number, dueInMs: number): Promise<unknown> =>
      schedule.finish(await claim(schedule, 'a'), { version, dueInMs, report: { version } });
    assert.deepEqual(await schedule.wake(['a']), []);
    await log.append(append('a', 0, 1));
    assert.equal(await schedule.report('a'), undefined);
    assert.equal(await rest(1, HOUR_MS), HOUR_MS);
    assert.deepEqual([await schedule.due(9), await schedule.claim('a', 1)], [[], undefined]);
    assert.deepEqual([await schedule.wake(['a', 'b']), await schedule.wake(['a'])], [['a'], []]);
    assert.equal(await rest(1, HOUR_MS), HOUR_MS);
    await log.append(append('a', 1, 2));
    assert.equal(await rest(2, 10), 10);
    await store.pass(20);
    assert.deepEqual((await claim(schedule, 'a')).report, { version: 2 });
  },

  async 'leaves a stream alone whose last pass began after the news'(store) {
    const { log, schedule } = store;
    for (const stream of ['a', 'b']) {
      await log.append(append(stream, 0, 1));
      await schedule.finish(await claim(schedule, stream), { dueInMs: HOUR_MS, report: null });
    }
    await store.pass(20);
    assert.deepEqual(await schedule.wake(['a', 'b'], [HOUR_MS, 10]), ['b']);
    assert.deepEqual(await schedule.due(9), ['b']);
  },

  async 'loses no wake or append that arrives during a pass'({ log, schedule }) {
    const pass = { version: 1, dueInMs: HOUR_MS, report: null };
    await log.append(append('a', 0, 1));
    const woken = await claim(schedule, 'a');
    assert.deepEqual(await schedule.wake(['a']), []);
    assert.equal(await schedule.finish(woken, pass), 0);
    const overtaken = await claim(schedule, 'a');
    await log.append(append('a', 1, 2));
    assert.equal(await schedule.finish(overtaken, pass), 0);
    const appendedItself = await claim(schedule, 'a');
    await log.append(append('a', 2, 3));
    assert.equal(await schedule.finish(appendedItself, { ...pass, version: 3 }), HOUR_MS);
  },

  async 'hands an expired lease on, and ignores its old holder'(store) {
    const { log, schedule } = store;
    await log.append(append('a', 0, 1));
    const stale = await claim(schedule, 'a', 10);
    await store.pass(20);
    const fresh = await claim(schedule, 'a');
    assert.equal(await schedule.finish(stale, { dueInMs: 0, report: 'stale' }), undefined);
    assert.equal(await schedule.report('a'), undefined);
    assert.equal(await schedule.finish(fresh, { dueInMs: HOUR_MS, report: 'fresh' }), HOUR_MS);
  },

  async 'lets one of several racing notes in the shared cache'({ cache }) {
    for (const before of [undefined, 'first']) {
      const seen = await cache.look('k');
      assert.equal(seen.value, before);
      const posted = await Promise.all([1, 2, 3].map(() => cache.post('k', seen, 'first')));
      assert.equal(posted.filter(Boolean).length, 1);
    }
    assert.equal((await cache.look('other')).value, undefined);
  },
};
