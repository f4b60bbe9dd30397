import { once } from 'node:events';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import WebSocket from 'ws';
import { TestApi } from '../testing/test-api';

const viewer = { role: 'view', namespace: '*' };
const sockets = [];
let api, other;
beforeAll(async () => void (other = await (api = await TestApi.start()).replica()));
afterEach(() => sockets.splice(0).forEach((socket) => socket.terminate()));
afterAll(() => api.stop());

/** On another replica than the one that tokens are revoked on. */
async function connect(url = other.url) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/graphql`, 'graphql-transport-ws');
  sockets.push(socket);
  const closed = once(socket, 'close').then(([code, reason]) => [code, String(reason)]);
  await once(socket, 'open');
  const send = (message) => socket.send(JSON.stringify(message));
  /** Resolves to the next message, or to why the socket was closed. */
  const ask = (message) => {
    send(message);
    return Promise.race([once(socket, 'message').then(([data]) => JSON.parse(data)), closed]);
  };
  return { socket, closed, send, ask };
}

async function signIn(token, url) {
  const client = await connect(url);
  const payload = { authorization: `Bearer ${token}` };
  return { ...client, greeting: await client.ask({ type: 'connection_init', payload }) };
}

const subscribe = (query, variables) => ({
  type: 'subscribe',
  id: '1',
  payload: { query, variables },
});

describe('a WebSocket is closed', () => {
  const GONE = [4403, 'the token is unknown, expired or revoked'];

  it('when its token is revoked, whether it is idle or subscribed', async () => {
    const [token, kept] = [await api.token(viewer), await signIn(await api.token(viewer))];
    const [idle, subscribed] = [await signIn(token), await signIn(token)];
    await api.serving('shop');
    const first = await subscribed.ask(subscribe('subscription{events(after:"0"){type}}'));
    expect(first.type).toBe('next');
    await api.client().revokeToken(token.split('_')[1]);
    expect(await Promise.all([idle.closed, subscribed.closed])).toEqual([GONE, GONE]);
    expect(await kept.ask({ type: 'ping' })).toEqual({ type: 'pong' });
  });

  it('when its token expires', async () => {
    const { closed, greeting } = await signIn(await api.token(viewer));
    expect(greeting.type).toBe('connection_ack');
    const read = api.log.read.bind(api.log);
    api.log.read = async (...asked) => ({ ...(await read(...asked)), now: Infinity });
    expect(await closed.finally(() => delete api.log.read)).toEqual(GONE);
  });

  it("past its caller's hundred, until one of those is closed", async () => {
    const token = await api.token(viewer);
    const all = [];
    while (all.length < 101) all.push(await signIn(token));
    expect(all.pop().greeting).toEqual([1013, 'a caller may have 100 WebSockets open']);
    expect(new Set(all.map(({ greeting }) => greeting.type))).toEqual(new Set(['connection_ack']));
    all[0].socket.close();
    await expect
      .poll(async () => (await signIn(token)).greeting.type, { timeout: 60_000 })
      .toBe('connection_ack');
  });

  it.each([
    [{ m: Array(1000).fill({}) }, /^the message has more than the limit of 1000 JSON values/],
    [JSON.parse(`${'{"a":'.repeat(70)}1${'}'.repeat(70)}`), /deeper than the limit of 64 levels/],
    [{ m: 'x'.repeat(70_000) }, /^$/],
  ])('for a message that is too large (%#)', async (variables, reason) => {
    const { ask } = await signIn(await api.token(viewer));
    expect(await ask(subscribe('{whoami{name}}', variables))).toEqual([
      1009,
      expect.stringMatching(reason),
    ]);
  });

  it('for a flood of messages', async () => {
    const { url } = await api.replica({ requestsPerSecond: 1 });
    const { socket, closed } = await signIn(await api.token(viewer), url);
    for (let n = 0; n < 20_000; n++) socket.ping();
    expect(await closed).toEqual([1013, 'the limit is 502 WebSocket messages a second']);
  });

  it('for saying much before it has signed in', async () => {
    const [chatty, wordy] = [await connect(), await connect()];
    for (let n = 0; n < 5; n++) chatty.send({ type: 'ping' });
    wordy.send({ type: 'ping', payload: { text: 'x'.repeat(20_000) } });
    expect(await Promise.all([chatty.closed, wordy.closed])).toEqual([
      [4401, 'send connection_init first'],
      [1009, 'a message before connection_ack may have 16 KiB'],
    ]);
  });
});

it("a document over a WebSocket has HTTP's limits, and the socket stays open", async () => {
  const { ask } = await signIn(await api.token(viewer));
  expect(await ask(subscribe(`{whoami{${'name '.repeat(1000)}}}`))).toMatchObject({
    type: 'error',
    payload: [{ message: expect.stringContaining('1000 tokens') }],
  });
  expect((await ask(subscribe('{whoami{name}}'))).payload.data.whoami.name).toMatch(/^test/);
});
