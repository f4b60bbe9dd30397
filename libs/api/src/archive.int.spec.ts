// Whatever has been archived, Sluice answers as it would with the whole log, or says that it cannot.
import { Archiver, EventDescriber } from '@sluice/audit';
import { encodeEvent, isRolloutStream, parseRolloutId, same, savedRolloutOf } from '@sluice/domain';
import { decodeRow, PostgresDocuments, PostgresEventLog } from '@sluice/event-store';
import { foldOne, Recovery, RolloutRepository } from '@sluice/saga';
import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { replaceLog, rowsIn } from './testing/recorded-logs';
import { ADMIN_TOKEN, SHOP, TestApi } from './testing/test-api';

const FIRST = 'sluice-000000000001.jsonl';
const origin = { actor: 'ada', source: 'cli' };
const root = mkdtempSync(join(tmpdir(), 'sluice-archive-'));
let api, url, client, folder;

beforeAll(async () => void (api = await TestApi.start()));
beforeEach(() => void (folder = join(mkdtempSync(join(root, 'test-')), 'archives')));
afterAll(() => api.stop().then(() => rmSync(root, { recursive: true })));

const sql = (text, values?) => api.database.query(text, values);
const count = async (table) => (await sql(`SELECT count(*)::int FROM sluice.${table}`))[0].count;
const byHand = (text) => sql(`SET LOCAL session_replication_role = replica; ${text}`);
const faults = async () => (await client.verifyAudit()).faults.join('\n');
const load = async (id) => (await new RolloutRepository(api.log).load(id)).state;

/** With a server that has seen no other log. */
async function begin(file?) {
  const rows = file ? await rowsIn(file) : [];
  await replaceLog(api.database, rows);
  ({ url } = await api.replica());
  client = api.client(undefined, url);
  return rows;
}

async function archive(request = {}, database = api.database) {
  const lines = [];
  const onProgress = (line) => lines.push(line);
  const all = { before: 2 ** 52, folder, origin, onProgress, ...request };
  await new Archiver(database, new PostgresEventLog(database), all).run();
  return lines.join('\n');
}

function rolloutsIn(rows) {
  const events = rows.map(decodeRow).filter(({ stream }) => isRolloutStream(stream));
  return [...new Set(events.map(({ stream }) => stream))].map((stream) => {
    const own = events.filter((each) => each.stream === stream);
    return { id: parseRolloutId(stream), events: own, state: own.reduce(foldOne, undefined) };
  });
}

async function expectFullFolds(rows) {
  for (const { id, state } of rolloutsIn(rows)) {
    const loaded = await load(id);
    expect(loaded).toEqual(state);
    expect(Object.keys(loaded.revisions)).toEqual(Object.keys(state.revisions));
  }
}

/** A rollout that has scaled so often, at rest. */
async function scale(id, times) {
  const stream = `${id.namespace}/${id.name}`;
  const events = Array.from({ length: times }, (_, n) =>
    encodeEvent({ type: 'ReplicasSet', replicas: n + 1 }),
  );
  const { version } = await api.log.read(stream, 0);
  await api.log.append({ stream, expectedVersion: version, events, origin });
}

describe.each(['1/log', '2/log', '5/log'])('the log of formats/%s', (name) => {
  it('is the same to every reader, archived in two runs', async () => {
    const rows = await begin(`formats/${name}.jsonl`);
    const rollouts = rolloutsIn(rows);
    // So that even its last release can go.
    for (const { id } of rollouts)
      await api.record(id, { type: 'CommandIgnored', command: 'promote', message: 'no release' });
    const viewer = api.client(await api.token({ role: 'view', namespace: '*' }), url);
    const whole = await sql('SELECT * FROM sluice.events ORDER BY position');
    const visible = rollouts.filter(({ id }) => !id.cluster);
    const answers = (who) => Promise.all(visible.map(({ id }) => who.replay(id)));
    const entries = async (who) => (await who.audit({ limit: 1000 })).items;
    const before = await Promise.all(
      [client, viewer].flatMap((who) => [answers(who), entries(who)]),
    );

    await archive({ before: Number(rows[rows.length >> 1].at) });
    await expectFullFolds(whole);
    await archive();
    await expectFullFolds(whole);
    expect(await count('stream_bases')).toBeGreaterThan(0);
    expect(await faults()).toBe('');

    await client.rebuildAudit();
    expect(await count('audit')).toBe(await count('events'));
    for (const who of [client, viewer]) {
      const [moments, found] = before.splice(0, 2);
      expect(await answers(who)).toEqual(moments);
      const left = (await entries(who)).filter(({ stream }) => stream !== '@archive');
      expect(left).toEqual(
        found.filter((old) => left.some(({ position }) => position === old.position)),
      );
    }
    const files = await Promise.all(readdirSync(folder).map((file) => rowsIn(join(folder, file))));
    expect(files.flat().slice(0, whole.length)).toEqual(whole);
  });
});

describe('a rollout whose first releases are archived', () => {
  const id = { namespace: 'store', name: 'shop' };
  let rows, events, releases, base;
  beforeAll(async () => {
    rows = await begin('formats/1/log.jsonl');
    ({ events } = rolloutsIn(rows).find((each) => same(each.id, id)));
    releases = (await client.releases(id)).items;
    folder = join(root, 'shared');
    await archive();
    ({ base } = await api.log.read('store/shop', 0));
  });

  it('has its later history, and names the cause for the rest', async () => {
    const history = [];
    for await (const entry of client.history(id)) history.push(entry);
    expect(history.map(({ hash }) => hash)).toEqual(
      events.slice(base.version).map(({ hash }) => hash),
    );
    const page = await client.releases(id);
    expect(page.archivedThrough).toBe(base.version);
    expect(page.items).toEqual(releases.slice(0, page.items.length));
    expect(await client.outline(id)).toMatchObject({
      version: events.length,
      archivedThrough: base.version,
    });
    expect(await client.replay(id, String(base.version + 1))).toMatchObject({
      version: base.version + 1,
    });
    const early = new Date(events[3].at).toISOString();
    for (const ask of [
      () => client.replay(id, String(base.version)),
      () => client.replay(id, early),
      () => client.diff(id, '2'),
      () => client.releases(id, { at: early }),
      () => client.outcome(id, 2),
      () => client.drain(id, 2),
      () => client.delivery({ since: early }),
      () => client.verifyAudit(`1:${rows[0].seal}`),
    ])
      await expect(ask()).rejects.toThrow(/(is|are) archived/);
    expect((await client.audit()).archivedUntil).toBeDefined();
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
    expect((await fetch(`${url}/v1/events?after=3`, { headers })).status).toBe(422);
  });

  it('knows each event that a checkpoint may name, and no other', async () => {
    for (const { version, hash } of events) {
      const repository = new RolloutRepository(api.log);
      expect(await repository.holds(id, { version, hash })).toBe(true);
      expect(await repository.holds(id, { version, hash: rows.at(-1).seal })).toBe(false);
    }
  });

  it('gives a reader of the feed the state before any event that is left', async () => {
    const { before } = await new EventDescriber(api.log).follow(events[base.version + 2]);
    expect(before).toEqual(events.slice(0, base.version + 2).reduce(foldOne, undefined));
  });

  it('is recorded in the log, in a file that only its owner reads', async () => {
    const [{ actor, data }] = (await client.audit({ type: 'LogArchived' })).items;
    expect({ actor, ...data }).toMatchObject({
      actor: 'ada',
      file: FIRST,
      head: `538:${rows.at(-1).seal}`,
    });
    expect(statSync(join(root, 'shared', FIRST)).mode & 0o777).toBe(0o600);
    expect((await client.verifyAudit()).archiveNotes[0]).toContain('checked after position 538');
  });

  it('still refuses a deletion by hand, and finds one that is forced', async () => {
    await expect(sql('DELETE FROM sluice.events WHERE position = 538')).rejects.toThrow(
      'append-only',
    );
    await sql(
      'CREATE TABLE events AS TABLE sluice.events; CREATE TABLE bases AS TABLE sluice.stream_bases; CREATE TABLE streams AS TABLE sluice.streams',
    );
    const shop = "stream = 'store/shop'";
    const digest = "sluice.digest(concat_ws(E'\\n', stream, version, hash, body))";
    for (const [change, fault] of [
      [
        `DELETE FROM sluice.events WHERE ${shop} AND version = ${base.version + 1}`,
        'should come here',
      ],
      [`DELETE FROM sluice.stream_bases WHERE ${shop}`, 'version 1 should come here'],
      [
        `UPDATE sluice.stream_bases SET body = body || ' ' WHERE ${shop}`,
        'base of store/shop has been edited',
      ],
      [
        `UPDATE sluice.stream_bases SET body = body || ' '; UPDATE sluice.stream_bases SET digest = ${digest}`,
        'not as archiving has left it',
      ],
      [
        "DELETE FROM sluice.events WHERE stream LIKE '@%' AND stream <> '@archive'; DELETE FROM sluice.streams WHERE name LIKE '@%' AND name <> '@archive'",
        'not those that archiving has left',
      ],
      [
        "DELETE FROM sluice.events WHERE stream = '@archive'; DELETE FROM sluice.streams WHERE name = '@archive'",
        'should come here',
      ],
    ]) {
      await byHand(change);
      expect(await faults()).toContain(fault);
      await expect(archive()).rejects.toThrow('the log is not intact');
      await byHand(`TRUNCATE sluice.events, sluice.stream_bases, sluice.streams; INSERT INTO sluice.streams TABLE streams;
        INSERT INTO sluice.events OVERRIDING SYSTEM VALUE TABLE events; INSERT INTO sluice.stream_bases TABLE bases`);
    }
    await sql(`UPDATE sluice.stream_bases SET body = body || ' ' WHERE ${shop}`);
    await expect(load(id)).rejects.toThrow('its base does not match its digest');
  });
});

describe('a run that is interrupted', () => {
  /** Every statement that changes the log is the last of one run, which never hears its answer. */
  it('loses nothing at any write, and the next one finishes', async () => {
    const rows = await begin('formats/1/log.jsonl');
    const before = Number(rows.at(-1).at) + 1;
    const dying = Object.create(api.database);
    dying.query = async (text, values) => {
      const answer = await sql(text, values);
      if (/sluice\.(prune|append)\(/.test(text)) throw new Error('killed');
      return answer;
    };
    let runs = 0;
    while (
      await archive({ before }, dying).then(
        () => false,
        ({ message }) => message === 'killed',
      )
    ) {
      await expectFullFolds(rows);
      expect(await faults()).toBe('');
      runs++;
    }
    expect(runs).toBe((await count('stream_bases')) + 2);
    expect(readdirSync(folder)).toEqual([FIRST]);
    expect(await archive({ before })).toBe('There is nothing to archive.');
  });

  it('takes up a file that was not recorded, and deletes nothing while that is away', async () => {
    const rows = await begin('formats/2/log.jsonl');
    const failing = (pattern) => {
      const database = Object.create(api.database);
      database.query = (text, values) =>
        pattern.test(text) ? Promise.reject(new Error('killed')) : sql(text, values);
      return database;
    };
    await expect(archive({}, failing(/sluice\.append\(/))).rejects.toThrow('killed');
    const file = join(folder, FIRST);
    const text = readFileSync(file, 'utf8');
    writeFileSync(file, text.replace(/"replicas":\d/, '"replicas":99'));
    await expect(archive()).rejects.toThrow(
      /000001.jsonl cannot be the next archive.*has been edited/,
    );
    writeFileSync(file, readFileSync('formats/4/log.jsonl'));
    await expect(archive()).rejects.toThrow('the log lacks its last event');
    writeFileSync(file, text);
    writeFileSync(`${file}.left.partial`, text.slice(0, 100));
    await expect(archive({}, failing(/sluice\.prune\(/))).rejects.toThrow('killed');
    expect(readdirSync(folder)).toEqual([FIRST]);

    renameSync(file, `${file}.away`);
    await expect(archive()).rejects.toThrow('000001.jsonl is missing or has changed');
    expect(await count('events')).toBe(rows.length + 1);
    renameSync(`${file}.away`, file);
    expect(await archive()).toMatch(/^[1-9]\d* events of sluice-000000000001.jsonl are deleted/);
  });
});

describe('a rollout in use', () => {
  it('takes commands while a long stream goes in batches, with its snapshots', async () => {
    await begin();
    const id = await api.serving('long');
    await scale(id, 4500);
    await client.status(id);
    await expect.poll(() => count('snapshots')).toBeGreaterThan(10);
    const scaling = [7, 8, 9].reduce(
      (done, replicas) => done.then(() => client.command(id, 'scale', { replicas })),
      Promise.resolve(),
    );
    await Promise.all([archive(), scaling]);
    expect(await count('events')).toBeLessThan(10);
    expect(await count('snapshots')).toBe(0);
    expect(await load(id)).toMatchObject({ replicas: 9 });
    expect(await faults()).toBe('');
  });

  it('keeps its way back, its image policy, and who may not approve a revision', async () => {
    await begin();
    const annotations = `  annotations:
    sluice/gates: '[{name: two, approvals: 1}]'
    sluice/image-repository: registry.example/shop
    sluice/image-semver: '*'
`;
    const id = await api.serving('team', SHOP.replace('  annotations:\n', annotations));
    const [v1, v2] = ['registry.example/shop:v1', 'registry.example/shop:v2'];
    await client.command(id, 'set-image', { container: '*', image: v2 });
    await api.advance(id, 'ReleaseStarted');
    await api.advance(id, 'ReleasePromoted');
    await scale(id, 2);
    await archive();

    expect((await api.log.read('team/shop', 0)).events).toHaveLength(1);
    expect(await client.outcome(id, { image: v2 })).toMatchObject({
      revision: 2,
      outcome: 'promoted',
    });
    expect(await client.outcome(id, { image: v1 })).toMatchObject({ outcome: 'waiting' });
    const colleague = api.client(await api.token({ role: 'admin', namespace: 'team' }), url);
    const { revision } = await colleague.command(id, 'undo', {});
    expect((await client.releases(id)).items).toMatchObject([{ images: [v1] }]);
    await expect(client.command(id, 'approve', { revision })).rejects.toThrow('you asked for it');

    await api.advance(id, 'ReleaseStarted');
    await api.advance(id, 'ReleasePromoted');
    await scale(id, 2);
    await archive();
    const pushed = await fetch(`${url}/webhook?type=argocd`, {
      method: 'POST',
      headers: { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' },
      body: JSON.stringify({ kustomizeImages: ['registry.example/shop:3.0.0'] }),
    });
    expect((await pushed.json()).matches).toMatchObject([id]);
    expect((await client.releases(id)).items).toMatchObject([
      { images: ['registry.example/shop:3.0.0'] },
    ]);
  });

  it.each([
    ['its own log', {}, 0],
    ['another log, which it has taken over', { hash: 'f'.repeat(64) }, 1],
  ])('is not taken back to an old checkpoint of %s', async (_, foreign, restores) => {
    await begin();
    const id = await api.serving('team');
    const repository = new RolloutRepository(api.log);
    const { state, version, hash, now } = await repository.load(id);
    const latest = {
      instance: 'one',
      log: { version, hash, at: now, ...foreign },
      rollout: savedRolloutOf(state, {}),
      offline: { folded: 0, events: [] },
    };
    const cluster = { checkpoint: async () => ({ latest, templates: {} }) };
    const catchUp = () => new Recovery(new RolloutRepository(api.log), cluster, 'one').catchUp(id);
    await catchUp();
    expect((await load(id)).version).toBe(version + restores);
    await api.record(id, { type: 'ClaimWon' });
    await scale(id, 9);
    const before = await load(id);
    await archive();
    await catchUp();
    expect((await api.log.read('team/shop', 0)).events).toHaveLength(1);
    expect(await load(id)).toEqual(before);
  });

  it('masks the arguments of an archived run, in its state and where a later event quotes them', async () => {
    await begin();
    const id = await api.serving('team');
    const release = async (tag) => {
      await client.command(id, 'set-image', {
        container: '*',
        image: `registry.example/shop:${tag}`,
      });
      await api.advance(id, 'ReleaseStarted');
      return (await load(id)).release.revision;
    };
    const metrics = [{ name: 'errors of hunter2', provider: 'prometheus', failureLimit: 0 }];
    const document = await new PostgresDocuments(api.database).put({
      metrics: [{ name: 'errors' }],
      args: [],
    });
    const start = { run: 'one', slot: 'step', args: { key: 'hunter2' }, document, metrics };
    const reason = 'the answer was hunter2';
    await api.record(id, { type: 'AnalysisStarted', ...start, revision: await release('v2') });
    await api.record(id, { type: 'AnalysisEnded', run: 'one', verdict: 'Successful', reason });
    await api.advance(id, 'ReleasePromoted');
    await scale(id, 2);
    await archive();
    await api.record(id, { type: 'ReleaseAborted', revision: await release('v3'), reason });

    const viewer = api.client(await api.token({ role: 'view', namespace: 'team' }), url);
    const seenBy = async (who) =>
      JSON.stringify([await who.replay(id), await who.releases(id), await who.audit(id)]);
    expect(await seenBy(client)).toContain('hunter2');
    expect(await seenBy(viewer)).toContain('the answer was');
    expect(await seenBy(viewer)).not.toContain('hunter2');
  });

  it('keeps what notifications have not passed, and the head that the record names', async () => {
    await begin('formats/2/log.jsonl');
    await sql(
      "INSERT INTO sluice.cursors VALUES ('in use', 20, '', sluice.now_ms()), ('removed', 1, '', 0)",
    );
    expect(await archive()).toContain('after position 20 stay, since notifications (in use)');
    expect(await archive({ recorded: 31, skipNotifications: true })).toContain(
      'from position 21 to 30',
    );
  });
});

it('migration 013 forgets the bases when a dump from before it is restored', async () => {
  const migrate = () => sql(readFileSync('migrations/013.do.archive.sql', 'utf8'));
  const rows = await begin('formats/2/log.jsonl');
  await archive();
  await migrate();
  await expectFullFolds(rows);
  await byHand("DELETE FROM sluice.events WHERE stream = '@archive'");
  await migrate();
  expect(await count('stream_bases')).toBe(0);
});

it('format version 6 opens without its archive, to the state that the archive gives', async () => {
  await begin('formats/6/log.jsonl');
  await sql(
    'INSERT INTO sluice.stream_bases SELECT * FROM json_populate_recordset(null::sluice.stream_bases, $1)',
    [readFileSync('formats/6/stream-bases.json', 'utf8')],
  );
  expect(await faults()).toBe('');
  await expectFullFolds(await rowsIn(`formats/6/archives/${FIRST}`));
});
