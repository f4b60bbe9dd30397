import { EventEmitter, once } from 'node:events';
import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { AcceptQueue } from './accept-queue';
import { Connections, MOST_PIPELINED } from './connections';

describe('connections', () => {
  function accepted(connections) {
    const socket = new PassThrough();
    connections.accept(socket);
    return socket;
  }

  it('of strangers make way for newer ones', () => {
    const connections = new Connections(2);
    const sockets = [1, 2, 3].map(() => accepted(connections));
    expect(sockets.map(({ destroyed }) => destroyed)).toEqual([true, false, false]);
  });

  it("of an operator outlast strangers' and viewers', whether busy, idle or signing in", () => {
    const connections = new Connections(3);
    const [busy, idle, signingIn] = [1, 2, 3].map(() => accepted(connections));
    connections.keep(busy, 'operate');
    connections.keep(idle, 'operate')();
    void connections.whileSigningIn(signingIn, new Promise(() => {}));
    const [strangers, viewers] = [[], []];
    for (let n = 0; n < 10; n++) strangers.push(accepted(connections));
    for (let n = 0; n < 10; n++) connections.keep((viewers[n] = accepted(connections)), 'view')();
    const open = (sockets) => sockets.filter(({ destroyed }) => !destroyed).length;
    expect([[busy, idle, signingIn], strangers, viewers].map(open)).toEqual([3, 2, 3]);
  });

  it('are closed for pipelining too much, which ends every request on them', async () => {
    const connections = new Connections();
    const socket = accepted(connections);
    const ended = new Set();
    const begin = (n) => connections.begin(socket, new EventEmitter(), () => ended.add(n));
    for (let n = 0; n < MOST_PIPELINED; n++) begin(n);
    expect([socket.destroyed, ended.size]).toEqual([false, 0]);
    begin('one more');
    await once(socket, 'close');
    expect(ended.size).toBe(MOST_PIPELINED + 1);
  });
});

it('a probe and an abort are served ahead of the connections before them', async () => {
  const served = [];
  const server = new EventEmitter().on('connection', (socket) =>
    socket.once('data', (data) => served.push(String(data).trim())),
  );
  const queue = new AcceptQueue(server);
  const lines = ['POST /webhook', 'GET /metrics', 'GET /healthz', 'POST /v1/a/abort'];
  const large = `GET /readyz ${' '.repeat(9000)}`;
  for (const text of [large, ...lines.map((line) => `${line} `)]) {
    const socket = new PassThrough();
    server.emit('connection', socket);
    socket.write(text);
  }
  const silent = new PassThrough();
  server.emit('connection', silent);
  while (served.length < 5) await setImmediate();
  expect(served).toEqual([...lines.slice(2), 'GET /readyz', ...lines.slice(0, 2)]);
  queue.close();
  expect(silent.destroyed).toBe(true);
});
