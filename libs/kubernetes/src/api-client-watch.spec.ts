import { setImmediate as turn } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { Watch } from './api-client-watch';
import { KubeError } from './client';

/** `team/shop@2`, or with a uid of its own `team/shop#new@2`. */
function object(text) {
  const [, namespace, name, suffix = '', resourceVersion] = /(.+)\/(\w+)(#\w+)?@(.+)/.exec(text);
  const uid = `${namespace}/${name}${suffix}`;
  return { metadata: { namespace, name, uid, resourceVersion, labels: { app: name } } };
}

/** Each list is a list of pages. A page after the first is sent when the test calls `nextPage`. */
async function watching(lists, scope = {}) {
  const [told, inBulk, asked, errors] = [[], [], [], []];
  const stream = {};
  const pageOf = ([page, ...rest]) => ({
    items: page.map(object),
    resourceVersion: '1',
    next: rest[0] && (() => new Promise((resolve) => asked.push(() => resolve(pageOf(rest))))),
  });
  const source = {
    list: async () => pageOf(lists.shift()),
    follow: (_from, signal, onEvent) =>
      new Promise((_resolve, reject) => {
        Object.assign(stream, { onEvent, reject });
        signal.addEventListener('abort', reject);
      }),
  };
  const listener = (change, { metadata: { uid, resourceVersion, labels } }, isInBulk) => {
    told.push(`${change} ${uid}@${resourceVersion} ${labels.app}`);
    if (isInBulk) inBulk.push(uid);
  };
  const watch = new Watch(source, scope, listener, (error) => errors.push(error));
  void watch.run();
  onTestFinished(() => (watch.stop(), expect(errors).toEqual([])));
  await turn();
  return {
    told,
    inBulk,
    asked,
    send: (type, text) => stream.onEvent({ type, object: object(text) }),
    nextPage: () => (asked.shift()(), turn()),
    async expire() {
      const left = lists.length;
      stream.reject(new KubeError(410, 'too old'));
      await expect.poll(() => lists.length).toBe(left - 1);
    },
  };
}

it('tells of changes while it is still listing, and never of an older version after them', async () => {
  const { told, send, nextPage } = await watching([[['a/x@1'], ['a/y@1', 'a/z@1', 'b/x@1']]]);
  send('MODIFIED', 'a/y@2');
  send('DELETED', 'a/z@3');
  expect(told).toEqual(['upserted a/x@1 x', 'upserted a/y@2 y', 'deleted a/z@3 z']);
  await nextPage();
  expect(told.slice(3)).toEqual(['upserted b/x@1 x']);
});

it('tells after a lapse what has changed, and of the end of an object before its namesake', async () => {
  const { told, expire } = await watching([
    [['a/same@1', 'a/edited@1', 'a/gone@1', 'a/remade@1']],
    [['a/same@1', 'a/edited@2', 'a/remade#new@3']],
  ]);
  await expire();
  expect(told.slice(4)).toEqual([
    'upserted a/edited@2 edited',
    'deleted a/remade@1 remade',
    'upserted a/remade#new@3 remade',
    'deleted a/gone@1 gone',
  ]);
});

it('does not take an object for gone that was made while it was listing', async () => {
  const { told, send, expire, nextPage } = await watching([[['a/x@1']], [[], ['b/y@1']]]);
  await expire();
  send('ADDED', 'a/x#new@5');
  await nextPage();
  expect(told.slice(1)).toEqual(['deleted a/x@1 x', 'upserted a/x#new@5 x', 'upserted b/y@1 y']);
});

it('tells only of its shard, and of what enters or leaves it', async () => {
  let [namespaces, changed] = [['a', 'b'], undefined];
  const shard = {
    has: ({ namespace }) => namespaces.includes(namespace),
    onChange: (listener) => ((changed = listener), () => undefined),
  };
  const all = [['a/x@1', 'b/x@1', 'c/x@1']];
  const { told, send } = await watching([all, all], { shard });
  send('DELETED', 'c/y@2');
  expect(told.splice(0)).toEqual(['upserted a/x@1 x', 'upserted b/x@1 x']);
  namespaces = ['b', 'c'];
  changed(true);
  await turn();
  expect(told.splice(0)).toEqual(['deleted a/x@1 x', 'upserted c/x@1 x']);
  // There is no third list to be had, and a shard that shrinks needs none.
  namespaces = ['c'];
  changed(false);
  await turn();
  send('MODIFIED', 'c/x@3');
  expect(told).toEqual(['deleted b/x@1 x', 'upserted c/x@3 x']);
});

it('asks for the next page only when the listener is ready, and is live only after the last', async () => {
  let ready;
  const lapses = [];
  const { asked, nextPage } = await watching([[['a/x@1'], ['a/y@1']]], {
    whenReady: () => new Promise((resolve) => (ready = resolve)),
    onLapse: (cause) => lapses.push(cause),
  });
  expect(asked).toEqual([]);
  ready();
  await turn();
  expect(lapses).toEqual([]);
  await nextPage();
  expect(lapses).toEqual([undefined]);
});

it('marks what comes from a list of several pages, and nothing else', async () => {
  const { inBulk, send, nextPage } = await watching([[['a/x@1'], ['a/y@1']]]);
  send('ADDED', 'a/new@2');
  await nextPage();
  expect(inBulk).toEqual(['a/x', 'a/y']);
  expect((await watching([[['a/x@1', 'a/y@1']]])).inBulk).toEqual([]);
});
