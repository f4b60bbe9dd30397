import { Notifier } from '@sluice/application';
import { PostgresCursors, PostgresDocuments } from '@sluice/event-store';
import { createClient } from 'graphql-ws';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import WebSocket from 'ws';
import { ADMIN_TOKEN, TestApi } from './testing/test-api';

let api, other;
beforeAll(async () => void (other = await (api = await TestApi.start()).replica()));
afterAll(() => api.stop());

async function open(path, { token = ADMIN_TOKEN, headers = {} } = {}) {
  const reply = await fetch(`${other.url}/v1/${path}`, {
    headers: { authorization: `Bearer ${token}`, ...headers },
  });
  async function* items() {
    let unread = '';
    for await (const text of reply.body.pipeThrough(new TextDecoderStream())) {
      const lines = (unread + text).split('\n');
      unread = lines.pop();
      yield* lines
        .filter((line) => line.startsWith('data: '))
        .map((line) => JSON.parse(line.slice(6)));
    }
  }
  const stream = items();
  return { next: async () => (await stream.next()).value, close: () => stream.return() };
}
const scale = (id, replicas) => api.client().command(id, 'scale', { replicas });

describe('the event stream, on another replica than the commands', () => {
  it('shows only what the caller may see, and resumes where it was cut', async () => {
    const [id, hidden] = [await api.serving('seen'), await api.serving('hidden')];
    const token = await api.token({ role: 'view', namespace: 'seen' });
    const first = await open('events', { token });
    for (const [where, replicas] of [
      [hidden, 9],
      [id, 5],
      [id, 6],
    ])
      await scale(where, replicas);
    const { position, summary } = await first.next();
    expect(summary).toBe('replicas set to 5');
    await first.close();
    const resumed = await open('events?after=0', { token, headers: { 'last-event-id': position } });
    expect(await resumed.next()).toMatchObject({ namespace: 'seen', summary: 'replicas set to 6' });
    await api.client().revokeToken(token.split('_')[1]);
    expect(await resumed.next()).toMatchObject({ code: 'unauthenticated' });
    expect(await resumed.next()).toBeUndefined();
  });

  it('is a GraphQL subscription too', async () => {
    const id = await api.serving('subscribed');
    const connectionParams = { authorization: `Bearer ${ADMIN_TOKEN}` };
    const client = createClient({
      url: `${other.url.replace('http', 'ws')}/graphql`,
      webSocketImpl: WebSocket,
      connectionParams,
    });
    const statuses = client.iterate({
      query: 'subscription { watchRollout(namespace: "subscribed", name: "shop") { replicas } }',
    });
    const replicas = async () => (await statuses.next()).value.data.watchRollout.replicas;
    expect(await replicas()).toBe(4);
    await scale(id, 7);
    expect(await replicas()).toBe(7);
    await client.dispose();
  });

  it('reads no further than a slow reader has come', async () => {
    const { namespace } = await api.serving('slow');
    const stream = `${namespace}/shop`;
    const event = {
      type: 'CommandIgnored',
      schemaVersion: 1,
      data: { command: 'pause', message: 'x'.repeat(10_000) },
    };
    const { version: expectedVersion } = await api.log.read(stream, 0);
    await api.log.append({
      stream,
      expectedVersion,
      events: Array(2000).fill(event),
      origin: { actor: 'a', source: 'b' },
    });
    const feed = vi.spyOn(api.log, 'feed');
    const socket = connect(Number(new URL(other.url).port), '127.0.0.1').pause();
    await once(socket, 'connect');
    socket.write(
      `GET /v1/events?after=0 HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${ADMIN_TOKEN}\r\n\r\n`,
    );
    // Its 40 MB are 20 pages, of which the sockets' own buffers take a few.
    for (let pages = 0; pages === 0 || pages < feed.mock.calls.length; await sleep(1500))
      pages = feed.mock.calls.length;
    expect(feed.mock.calls.length).toBeLessThan(10);
    socket.resume();
    await expect.poll(() => feed.mock.calls.length, { timeout: 60_000 }).toBeGreaterThan(20);
    socket.destroy();
    feed.mockRestore();
  });
});

describe('notifications', () => {
  function notifier(target, statuses) {
    const sent = [];
    const send = async (request) => (
      sent.push(request),
      { status: statuses.shift() ?? 200, body: '' }
    );
    const options = {
      log: api.log,
      documents: new PostgresDocuments(api.database),
      cursors: new PostgresCursors(api.database),
      send,
      onTrouble: vi.fn(),
    };
    const all = { url: 'http://127.0.0.1/', events: ['ReplicasSet'], ...target };
    return { sent, worker: new Notifier(all, options), rival: new Notifier(all, options) };
  }

  it('are signed, sent in order by one worker, and tried again until they are taken', async () => {
    const [id, unwatched] = [await api.serving('told'), await api.serving('untold')];
    const { sent, worker, rival } = notifier(
      { name: 'hook', format: 'webhook', secret: 'k', namespaces: ['told'] },
      [503],
    );
    await worker.step();
    for (const [where, replicas] of [
      [id, 5],
      [unwatched, 9],
      [id, 6],
    ])
      await scale(where, replicas);
    expect(await rival.step()).toBe(false);
    await expect(worker.step()).rejects.toThrow('it answered 503');
    while (await worker.step());
    expect(sent.map(({ body }) => JSON.parse(body).data.summary.at(-1))).toEqual(['5', '5', '6']);
    const [failed, { headers, body }] = sent;
    const signed = `${failed.headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
    expect(headers['webhook-signature']).toBe(
      `v1,${createHmac('sha256', 'k').update(signed).digest('base64')}`,
    );
  });

  it("keep a user's text as text in Slack", async () => {
    const id = await api.serving('slack');
    const { sent, worker } = notifier({ name: 'slack', format: 'slack' }, []);
    await worker.step();
    await api.client().command(id, 'scale', { replicas: 5, reason: '<!channel> & all' });
    await worker.step();
    expect(JSON.parse(sent[0].body).text).toBe(
      'slack/shop: replicas set to 5 (by admin: &lt;!channel&gt; &amp; all)',
    );
    expect(sent[0].headers['webhook-id']).toMatch(/^msg_/);
  });
});
