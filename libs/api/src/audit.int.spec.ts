// On the database of format version 1, which must open and fold in every later release.
import { parse } from 'csv-parse/sync';
import { request } from 'graphql-request';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { ADMIN_TOKEN, TestApi } from './testing/test-api';

const dump = readFileSync('formats/1/dump.sql', 'utf8');
const recorded = readFileSync('formats/1/log.jsonl', 'utf8').trimEnd().split('\n').map(JSON.parse);
const shop = { namespace: 'store', name: 'shop' };
const DAY = { since: '2026-12-01T00:00:00Z', until: '2026-12-02T00:00:00Z' };

let api, client;
beforeAll(async () => {
  api = await TestApi.start({ dump });
  client = api.client();
});
afterAll(() => api.stop());

const exported = async (filter) => (await client.exportAudit(filter)).text();
const found = async (filter, who = client) => (await who.audit({ ...filter, limit: 1000 })).items;

describe('format version 1', () => {
  it('opens whole, and every rollout in it folds', async () => {
    const last = recorded.at(-1);
    const head = `${last.position}:${last.seal}`;
    expect(await client.verifyAudit(head)).toEqual({
      intact: true,
      events: recorded.length,
      head,
      faults: [],
      notes: [expect.stringContaining('not compared with a record')],
    });
    const facts = ({ position, hash, type, data, actor, at }) => [
      position,
      hash,
      type,
      data,
      actor,
      at,
    ];
    expect((await found({})).reverse().map(facts)).toEqual(recorded.map(facts));
    const rollouts = recorded.filter(({ version, stream }) => version === 1 && stream[0] !== '@');
    expect(rollouts.length).toBeGreaterThan(8);
    for (const { stream, ...id } of rollouts) {
      const { version } = recorded.findLast((each) => each.stream === stream);
      expect(await client.replay(id)).toMatchObject({ version });
      expect((await client.releases(id)).items).not.toEqual([]);
    }
  });

  it('remembers its idempotency keys and freezes', async () => {
    const cart = { namespace: 'store', name: 'cart' };
    const again = client.command(
      cart,
      'pause',
      { reason: 'looking into it' },
      { idempotencyKey: 'once' },
    );
    expect(await again).toMatchObject({ result: 'accepted', version: recorded.at(-1).version });
    expect(await client.freezes()).toEqual([{ namespace: 'lab', reason: 'stocktaking' }]);
  });
});

describe('a search', () => {
  it('goes by rollout, type, image, actor and time', async () => {
    const summaries = async (filter) => (await found(filter)).map(({ summary }) => summary);
    expect(await summaries({ ...shop, type: 'ReleaseSuperseded' })).toEqual(['v2 superseded']);
    expect(await summaries({ ...shop, image: 'shop:v2', type: 'TrafficShifted' })).toEqual([
      'traffic to be 100% on v1 (shop-pong)',
      'traffic to be 50% on v1 (shop-pong), 50% on v2 (shop-ping)',
    ]);
    expect(await summaries({ namespace: 'store', actor: 'admin' })).toEqual(['paused']);
    const [since, until] = ['2026-12-01T09:00:22Z', '2026-12-01T09:00:22.005Z'];
    expect(await summaries({ ...shop, since, until })).toEqual([
      'v3 requested as revision 3',
      'v2 superseded',
    ]);
    expect(await summaries({ image: "%' OR true --\0" })).toEqual([]);
  });

  it('finds an actor by name alone, and no longer name', async () => {
    const grants = [{ role: 'view', namespace: 'lab' }];
    const actors = [];
    for (const name of ['ada', 'ada', 'adam', 'ada-ci']) {
      const { id, secret } = await client.issueToken({ name, grants });
      await expect(
        api.client(secret).command({ ...shop, name: 'none' }, 'abort', {}),
      ).rejects.toThrow('needs');
      actors.unshift(`${name} (token ${id})`);
    }
    const actorsFor = async (actor) => (await found({ actor })).map((entry) => entry.actor);
    expect(await actorsFor('ada')).toEqual(actors.slice(2));
    expect(await actorsFor(actors[3])).toEqual([actors[3]]);
  });

  it('pages without a gap or a repeat', async () => {
    const pages = [await client.audit({ ...shop, limit: 20 })];
    for (let cursor; (cursor = pages.at(-1).nextCursor);)
      pages.push(await client.audit({ ...shop, limit: 20, cursor }));
    expect(pages.map(({ items }) => items.length)).toEqual([20, 20, 14]);
    expect(pages.flatMap(({ items }) => items)).toEqual(await found(shop));
  });

  it('has commands that were refused, by the rollout or for want of a role', async () => {
    const viewer = api.client(await api.token({ role: 'view', namespace: 'store' }));
    await expect(viewer.command(shop, 'promote', { reason: 'why not' })).rejects.toThrow('needs');
    await expect(
      client.command(shop, 'set-image', { container: 'x', image: 'x:9' }),
    ).rejects.toThrow();
    expect((await found(shop, viewer)).slice(0, 2)).toMatchObject([
      { type: 'CommandRefused', images: ['x:9'] },
      {
        type: 'CommandDenied',
        reason: 'why not',
        summary: expect.stringMatching(/^promote denied/),
      },
    ]);
  });

  it("shows no other namespace's events, and tokens only to an admin of all", async () => {
    const namespacesFor = async (...grants) => {
      const who = api.client(await api.token(...grants));
      const lines = (await (await who.exportAudit({ format: 'jsonl' })).text())
        .split('\n')
        .filter(Boolean);
      const all = [
        await found({}, who),
        lines.map(JSON.parse),
        await who.delivery(DAY),
        (await who.fleet()).items,
      ];
      return new Set(all.flat().map(({ namespace }) => namespace));
    };
    expect(await namespacesFor({ role: 'admin', namespace: 'lab' })).toEqual(new Set(['lab']));
    expect(await namespacesFor({ role: 'view', namespace: '*' })).toEqual(
      new Set(['lab', 'store']),
    );
    expect(await namespacesFor({ role: 'admin', namespace: '*' })).toContain(undefined);
  });
});

it('a history can start after a version', async () => {
  const versions = [];
  for await (const { version } of client.history(shop, 52)) versions.push(version);
  expect(versions.slice(0, 2)).toEqual([53, 54]);
});

describe('an export as CSV', () => {
  async function csvAfter(verb, body) {
    await client.command(shop, verb, body).catch(() => undefined);
    const [{ at }] = await found(shop);
    return exported({ ...shop, since: at, format: 'csv' });
  }
  // As a spreadsheet reads it: a quote counts only at the start of a cell.
  const cellsOf = (csv, separator) =>
    [
      ...csv.matchAll(
        new RegExp(`((?:"(?:[^"]|"")*")?[^${separator}\\r\\n]*)(?:[${separator}\\r\\n]|$)`, 'g'),
      ),
    ].map(([, cell]) => cell);
  const formulasIn = (csv) =>
    [',', ';', '\t']
      .flatMap((each) => cellsOf(csv, each))
      .filter((cell) => /^["\s]*[=+\-@]/.test(cell));
  const lastReason = (csv) => parse(csv, { bom: true, columns: true }).at(-1).reason;

  it.each(['=1+1', '+1', '-1', '@SUM(A1)'])('makes no formula of %j', async (reason) => {
    const csv = await csvAfter('abort', { reason });
    expect([formulasIn(csv), lastReason(csv)]).toEqual([[], `'${reason}`]);
  });

  it.each(['a;=1', 'a\n=1', 'a\t=1', 'a";=1', 'why:\r\n- slow\r\n- @ada says so'])(
    'keeps the reason %j as it is, and inert with any separator',
    async (reason) => {
      const csv = await csvAfter('abort', { reason });
      expect([formulasIn(csv), lastReason(csv)]).toEqual([[], reason]);
    },
  );

  it("makes no formula of a caller's text in another column", async () => {
    const csv = await csvAfter('set-image', { container: 'a\r\n=1;=2', image: 'a;=3' });
    expect(formulasIn(csv)).toEqual([]);
    expect(csv).toContain("a\r\n'=1;'=2");
  });
});

describe('a release', () => {
  it('has each step and compensation, with its time and evidence', async () => {
    const { items } = await client.releases(shop);
    expect(items.map(({ revision, outcome }) => `${revision} ${outcome}`)).toEqual([
      '3 promoted',
      '2 superseded',
      '1 promoted',
    ]);
    const [, { entries, traffic }] = items;
    expect(
      entries.filter(({ compensation }) => compensation).map(({ step, tookMs }) => [step, tookMs]),
    ).toEqual([
      ['traffic-shift', 5],
      ['traffic-shift', 0],
      ['verify', 16_750],
      ['drain', 2005],
      ['scale-down', 0],
    ]);
    expect(entries.findLast(({ step }) => step === 'verify').evidence).toMatchObject([
      { kind: 'elbv2-rules' },
    ]);
    expect(traffic.map(({ written, verified }) => `${written}/${verified}`).join(' ')).toBe(
      '0/0 50/0 50/50 0/50 0/0',
    );
    expect(items[1].drainMs).toBe(16_750 + 2005);
    expect((await client.releases(shop, { at: String(entries[0].version) })).items).toEqual(
      items.slice(1),
    );
    expect(await client.releases(shop, { limit: 2 })).toEqual({
      items: items.slice(0, 2),
      nextCursor: '1',
    });
    expect(await client.releases(shop, { cursor: '1' })).toEqual({ items: items.slice(2) });
  });

  it('keeps its clean-up, though the next has started, and has no refused command', async () => {
    const id = await api.serving('tidy');
    const [{ hash: revision }] = (await client.status(id)).revisions;
    await client.command(id, 'set-image', { container: '*', image: 'shop:v2' });
    await api.advance(id, 'ReleaseStarted');
    await api.advance(id, 'ReleasePromoted');
    await client.command(id, 'set-image', { container: '*', image: 'shop:v3' });
    await api.advance(id, 'ReleaseStarted');
    await expect(client.command(id, 'promote', { revision: 2 })).rejects.toThrow('not the one');
    await api.record(id, { type: 'ScaledDown', revision, replicas: 0, compensation: false });
    const { items } = await client.releases(id, { limit: 2 });
    expect(items.map(({ entries }) => entries.at(-1).summary)).toEqual([
      'release of v3 started, with 4 steps',
      'v1 scaled to 0 pods',
    ]);
  });

  it('has its measurements', async () => {
    const [{ metrics, outcome }] = (await client.releases({ ...shop, name: 'till' })).items;
    expect(outcome).toBe('aborted');
    expect(metrics.at(-1).points.at(-1)).toMatchObject({ verdict: 'Failed' });
  });
});

it('delivery figures count releases, failures and recoveries', async () => {
  const figures = await client.delivery({ namespace: 'store', ...DAY });
  expect(figures.find(({ name }) => name === 'shop')).toEqual({
    ...shop,
    promoted: 2,
    aborted: 0,
    superseded: 1,
    rolledBack: 0,
    promotedPerDay: 2,
    failureRate: 0,
    requestToStableMs: (11_516 + 37_380) / 2,
  });
  const till = figures.find(({ name }) => name === 'till');
  expect(till).toMatchObject({ promoted: 1, aborted: 1, failureRate: 0.5 });
  expect(till.timeToRecoverMs).toBeGreaterThan(0);
  const [store] = await client.delivery({ namespace: 'store', by: 'namespace', ...DAY });
  expect(store.promoted).toBe(figures.reduce((sum, { promoted }) => sum + promoted, 0));
});

it('delivery figures count what the list of releases has, with those that never started', async () => {
  const id = await api.serving('agreeing');
  const deploy = (tag) => client.command(id, 'set-image', { container: '*', image: `shop:${tag}` });
  await deploy('v2');
  await deploy('v3');
  await client.command(id, 'abort', {});
  await deploy('v4');
  await api.advance(id, 'ReleaseStarted');
  // As new wiring does it.
  const [{ hash: revision }] = (await client.status(id)).revisions;
  for (const type of ['ReleaseSuperseded', 'RetryRequested'])
    await api.record(id, { type, revision });
  await api.advance(id, 'ReleaseStarted');
  await api.advance(id, 'ReleasePromoted');
  await client.command(id, 'rollback', {});
  const all = await client.delivery({ since: DAY.since, until: '2100-01-01T00:00:00Z' });
  const ours = { promoted: 2, aborted: 1, superseded: 1, rolledBack: 1 };
  expect(all).toContainEqual(expect.objectContaining({ ...id, ...ours }));
  for (const figures of all) {
    const { items } = await client.releases(figures, { limit: 1000 });
    const listed = Object.keys(ours).map((kind) => [
      kind,
      items.filter(({ outcome }) => outcome === kind).length,
    ]);
    expect(figures).toMatchObject(Object.fromEntries(listed));
  }
});

it.each(['abort', 'pause'])(
  '%s is refused if it names a revision that is no longer in flight',
  async (verb) => {
    const id = await api.serving(`late-${verb}`);
    for (const image of ['shop:v2', 'shop:v3'])
      await client.command(id, 'set-image', { container: '*', image });
    await expect(client.command(id, verb, { revision: 2 })).rejects.toThrow(
      `revision 2 is not the one to ${verb}: v3 is`,
    );
    expect(await client.command(id, verb, { revision: 3 })).toMatchObject({ result: 'accepted' });
  },
);

it('a release that is undone counts as a failure, and its undoing as the recovery', async () => {
  const id = await api.serving('undone');
  for (const [verb, body] of [
    ['set-image', { container: '*', image: 'shop:v2' }],
    ['undo', {}],
  ]) {
    await client.command(id, verb, body);
    await api.advance(id, 'ReleaseStarted');
    await api.advance(id, 'ReleasePromoted');
  }
  expect((await client.releases(id)).items[0].outcome).toBe('rolledBack');
  expect(await client.delivery(id)).toMatchObject([
    { promoted: 2, rolledBack: 1, failureRate: 0.5, timeToRecoverMs: expect.any(Number) },
  ]);
});

describe('replay', () => {
  it('goes to a time or a version, through either API', async () => {
    const moment = await client.replay(shop, '2026-12-01T10:00:30+01:00');
    expect(moment).toEqual(await client.replay(shop, '30'));
    expect(moment.revisions).toMatchObject([
      { number: 3, role: 'waiting', pods: 0 },
      { number: 2, pods: 2, traffic: { written: 0, verified: 50 } },
      { number: 1, role: 'stable', pods: 4 },
    ]);
    const query = '{ replay(namespace: "store", name: "shop", at: "30") { message } }';
    const reply = await request(
      `${api.url}/graphql`,
      query,
      {},
      { authorization: `Bearer ${ADMIN_TOKEN}` },
    );
    expect(reply.replay.message).toBe('a traffic shift is not verified yet; v3 waits for its turn');
  });

  it('tells what changed between two moments, and names a moment that never was', async () => {
    expect((await client.diff(shop, '34', '35')).changes).toEqual([
      { field: 'selectors.shop-ping', before: 'v2', after: 'v3' },
    ]);
    await expect(client.replay(shop, '999')).rejects.toThrow('there is no version 999');
    await expect(client.replay(shop, '2020-01-01T00:00:00Z')).rejects.toThrow('the history begins');
  });
});

it('the fleet has what needs attention first, and follows each change', async () => {
  const names = async (filter) => (await client.fleet(filter)).items.map(({ name }) => name);
  expect(await names({ search: 'STORE/' })).toEqual(['cart', 'till', 'search', 'shop']);
  await client.command(shop, 'pause', {});
  expect(await names({ search: 'store/', limit: 2, cursor: '2' })).toEqual(['shop', 'search']);
  expect(await client.fleet({ search: 'store shop:v3', phase: 'Healthy' })).toMatchObject({
    items: [],
    counts: { paused: 1 },
  });
});

it("the fleet goes by a worker's summary until the stream grows", async () => {
  const id = { namespace: 'store', name: 'cart' };
  const { version } = await client.status(id);
  const summary = { phase: 'Healthy', isGated: false, images: ['from-the-report'] };
  await api.database.query(
    "UPDATE sluice.streams SET report = $1, lease_token = lease_token + 1 WHERE name = 'store/cart'",
    [JSON.stringify({ version, phase: 'Healthy', pods: {}, summary })],
  );
  const search = async () => (await client.fleet({ search: 'from-the-report' })).items;
  expect(await search()).toMatchObject([id]);
  await client.command(id, 'scale', { replicas: 7 });
  expect(await search()).toEqual([]);
});

it('a rebuild gives the same projection, while commands and searches go on', async () => {
  const table = () =>
    api.database.query('SELECT * FROM sluice.audit WHERE position <= $1 ORDER BY 1', [
      recorded.length,
    ]);
  const before = await table();
  await api.database.query("UPDATE sluice.audit SET actor = 'x' WHERE position % 3 = 0");
  await api.database.query('DELETE FROM sluice.audit WHERE position % 7 = 0');
  const meanwhile = [1, 2, 3].flatMap((replicas) => [
    client.command(shop, 'scale', { replicas }),
    found(shop),
  ]);
  await Promise.all([client.rebuildAudit(), ...meanwhile]);
  expect(await table()).toEqual(before);
  expect((await found({})).length).toBe((await client.verifyAudit()).events);
});

it('verification finds each kind of tampering', async () => {
  const victim = await TestApi.start({ dump });
  onTestFinished(() => victim.stop());
  const run = (sql) => victim.database.query(sql);
  const { head } = await victim.client().verifyAudit();
  await run(`ALTER TABLE sluice.events DISABLE TRIGGER append_only, ALTER position DROP IDENTITY;
    CREATE TABLE events AS TABLE sluice.events; CREATE TABLE streams AS TABLE sluice.streams`);
  const faultsAfter = async (sql, saved) => {
    await run(`TRUNCATE sluice.events, sluice.streams; INSERT INTO sluice.events TABLE events;
      INSERT INTO sluice.streams TABLE streams; ${sql}`);
    const { intact, faults } = await victim.client().verifyAudit(saved);
    expect(intact).toBe(faults.length === 0);
    return faults.join('\n');
  };
  const at = (stream, version) => `stream = 'store/${stream}' AND version = ${version}`;
  const next = recorded.findIndex(({ stream }) => stream !== recorded[0].stream);
  const swap = `UPDATE sluice.events SET position = -position WHERE position IN (${next}, ${next + 1});
    UPDATE sluice.events SET position = ${2 * next + 1} + position WHERE position < 0`;
  const cut = `DELETE FROM sluice.events WHERE position > 100; DELETE FROM sluice.streams`;

  expect(await faultsAfter('', head)).toBe('');
  expect(await faultsAfter(`UPDATE sluice.events SET body = 'x' WHERE ${at('shop', 9)}`)).toMatch(
    /^position \d+ \(store\/shop, version 9\): the event has been edited$/,
  );
  expect((await found(shop, victim.client())).map(({ type }) => type)).toContain('Unreadable');
  expect(await faultsAfter(`DELETE FROM sluice.events WHERE ${at('shop', 9)}`)).toContain(
    'version 9 should come here',
  );
  expect(
    await faultsAfter(
      "DELETE FROM sluice.events WHERE stream = 'store/till'; DELETE FROM sluice.streams",
    ),
  ).toContain('before it in the log is removed');
  expect(await faultsAfter(swap)).toContain('out of order');
  expect(
    await faultsAfter(`DELETE FROM sluice.events WHERE position = ${recorded.length}`),
  ).toContain('store/cart ends at version');
  expect(await faultsAfter(cut)).toBe('');
  expect(await faultsAfter(cut, head)).toContain('the log is cut short: it ends at position 100');
  expect(await faultsAfter('', head.replace(/:.*/, `:${'0'.repeat(64)}`))).toContain('rewritten');
});
