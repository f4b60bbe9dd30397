// The built command against the built server and a real database. The cluster is out of reach.
import { builtFile, LabProcess, makeTempFolder, NO_REAL_AWS } from '@sluice/lab-real';
import { startLocalPostgres } from '@sluice/local-postgres';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';

const MANIFEST = 'scenarios/manifests/alb-ping-pong.yaml';
const patience = { timeout: 60_000, interval: 100 };
const folder = makeTempFolder('sluice-cli');
const deadEnd = createServer((socket) => socket.once('data', () => socket.resetAndDestroy()));
let deadEndUrl, env, postgres, server;

function sluice(line, { input = '', url = server.url, token = '', more = {} } = {}) {
  const args = [builtFile('cli.js'), ...(Array.isArray(line) ? line : line.split(' '))];
  const options = {
    env: { ...env, ...more, SLUICE_SERVER: url, SLUICE_TOKEN: token },
    timeout: 60_000,
  };
  return new Promise((resolve) => {
    const child = execFile(process.execPath, args, options, (error, out, err) =>
      resolve({ code: error ? error.code : 0, out, err }),
    );
    child.stdin!.end(input);
  });
}

async function serve(flags, settings = {}) {
  const args = [builtFile('cli.js'), 'serve', '--port', '0', ...flags];
  const child = new LabProcess('sluice serve', process.execPath, args, {
    env: { ...env, ...settings },
  });
  await child.ready(async () => child.logTail(100).includes('"listening"'));
  return { child, url: /"url":"(.+?)"/.exec(child.logTail(100))![1] };
}

const fails = (text) => ({ code: 1, err: expect.stringContaining(text) });

beforeAll(async () => {
  await once(deadEnd.listen(0, '127.0.0.1'), 'listening');
  deadEndUrl = `http://127.0.0.1:${deadEnd.address().port}`;
  const kubeconfig = {
    clusters: [{ name: 'c', cluster: { server: deadEndUrl.replace('http', 'https') } }],
    users: [{ name: 'u', user: { token: 'hunter2' } }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'x',
  };
  const KUBECONFIG = join(folder.path, 'kubeconfig');
  writeFileSync(KUBECONFIG, JSON.stringify(kubeconfig));
  const { PATH } = process.env;
  env = { ...NO_REAL_AWS, AWS_ENDPOINT_URL: deadEndUrl, KUBECONFIG, HOME: folder.path, PATH };
  postgres = await startLocalPostgres({ dataDir: join(folder.path, 'db'), engine: 'postgres' });
  server = await serve([], { DATABASE_URL: postgres.url });
  expect(await sluice(`apply -f ${MANIFEST}`)).toMatchObject({
    code: 0,
    out: "rollout 'shop' created\n",
  });
});
afterAll(async () => {
  await server?.child.stop();
  await postgres?.stop();
  deadEnd.close();
  folder.remove();
});

describe('the verbs', () => {
  it('answer in the words of kubectl argo rollouts, and land in the history', async () => {
    await sluice('apply -f - -n verbs', { input: readFileSync(MANIFEST, 'utf8') });
    for (const [line, answer] of [
      ['set image shop *=shop:v2', 'rollout "shop" image updated'],
      ['scale rollout/shop --replicas 2', "rollout 'shop' scaled"],
      ['pause shop --reason lunch', "rollout 'shop' paused"],
      ['pause shop', "rollout 'shop' unchanged: it is already paused"],
      ['resume shop', "rollout 'shop' resumed"],
      ['resume shop', "rollout 'shop' unchanged: nobody has paused it"],
      ['pause shop --reason lunch', "rollout 'shop' paused"],
      ['promote shop', "rollout 'shop' promoted"],
      ['promote shop --full', "rollout 'shop' fully promoted"],
      ['retry rollout shop', "rollout 'shop' unchanged: no release is aborted"],
      ['restart shop --in 5m', "rollout 'shop' restarts in 5m"],
    ]) {
      expect(await sluice(`-n verbs ${line}`)).toEqual({ code: 0, out: `${answer}\n`, err: '' });
    }
    const { items } = JSON.parse((await sluice('history shop -n verbs -o json')).out);
    expect(items.find(({ type }) => type === 'RolloutPaused')).toMatchObject({
      actor: 'admin',
      source: 'cli',
      reason: 'lunch',
    });
    expect((await sluice('get rollout shop -n verbs')).out).toMatch(/Replicas: +2\n.*shop:v2/s);
    expect((await sluice('list rollouts -A')).out).toMatch(/default +shop.*\nverbs +shop/);
  });

  it("show a user's control characters as text", async () => {
    await sluice(['scale', 'shop', '--replicas', '3', '--reason', 'a\u001b[2J\nb']);
    expect((await sluice('history shop')).out).toContain('[reason: a\\u001b[2J\\u000ab]');
  });

  it('stop watching at the timeout: status with 1, get with 0', async () => {
    expect(await sluice('status shop -t 1s')).toMatchObject(fails('exceeded timeout'));
    expect(await sluice('get shop -w --timeout-seconds 1')).toMatchObject({
      code: 0,
      out: expect.stringMatching(/^Name: +shop/),
    });
  });
});

describe('tokens, freezes and the shell', () => {
  it('a token does what its role allows, until it is revoked', async () => {
    const token = (await sluice('token create ci --role view --expires-in 1h')).out.trim();
    const id = token.split('_')[1];
    expect((await sluice('whoami', { token })).out).toBe(`ci (token ${id}): view:default\n`);
    expect(await sluice('restart shop', { token })).toMatchObject(
      fails('needs the role deploy or admin'),
    );
    await sluice(`token revoke ${id}`);
    expect((await sluice('token list')).out).toMatch(/ci +revoked +view:default/);
    expect(await sluice('get', { token })).toMatchObject(fails('SLUICE_TOKEN'));
  });

  it('revoking a token names those that it issued, and offers to revoke them', async () => {
    const parent = (await sluice('token create leaked --role admin:*')).out.trim();
    const token = (await sluice('token create spare --role view', { token: parent })).out.trim();
    const { out, err } = await sluice(`token revoke ${parent.split('_')[1]}`);
    expect(out).toMatch(/^token 'leaked' revoked\n.*spare +2\d{3}.*view:default +leaked \(token/s);
    expect(err).toContain('a restore of the database would undo it');
    const [, offer] = /1 can still be used.*: sluice (.*)/.exec(err)!;
    expect((await sluice(offer)).out).toMatch(/spare +revoked/);
    expect(await sluice('whoami', { token })).toMatchObject(fails('revoked'));
  });

  it('a freeze is listed until it is lifted, also under a longer one and as YAML', async () => {
    await sluice(['freeze', 'shop', '--reason', 'no\u202e: #', '--for', '1h']);
    await sluice('freeze --all --reason sale');
    expect(parse((await sluice('freezes -o yaml')).out).items).toEqual([
      { namespace: 'default', reason: 'sale' },
      { namespace: 'default', name: 'shop', reason: 'no\u202e: #', until: expect.any(Number) },
    ]);
    await Promise.all([sluice('unfreeze shop'), sluice('unfreeze --all')]);
    expect((await sluice('freezes')).err).toBe('Nothing is frozen.\n');
    expect((await sluice('unfreeze --all')).out).toContain('unchanged: it is not frozen');
  });

  it.each([
    [['to'], 'token'],
    [['set', 'image', '--wa'], '--wait'],
    [['get', '-o', 'y'], 'yaml'],
    [['abort', 's'], 'shop'],
  ])('%j is completed', async (words, word) => {
    expect((await sluice(['__complete', ...words])).out).toBe(`${word}\n`);
  });
});

describe('a clear message, and exit 1', () => {
  it.each([
    ['abort nobody', 'there is no rollout default/nobody'],
    ['set image shop cart=cart:v2', 'there is no container "cart"; it has shop'],
    ['set image shop', 'expected one CONTAINER=IMAGE'],
    ['get team/shop', 'a namespace goes in -n'],
    ['scale shop --replicas some', 'whole number'],
    ['status shop -t soon', '--timeout must be a duration'],
    ['attest shop', 'attest needs --reason'],
    ['apply -f absent.yaml', 'absent.yaml: no such file'],
    ['audit verify --head=', '--head is empty'],
    ['audit verify', 'the record on the cluster cannot be read'],
    ['audit -o json verify', 'put the flags after "audit verify"'],
    ['audit verify -f -', '<stdin>: there is no event in it'],
    ['audit --since 1h --until 2h', 'the period must begin before it ends'],
    ['serve --port 70000', 'must be a port number'],
  ])('%s', async (line, message) => {
    expect(await sluice(line)).toMatchObject(fails(message));
  });

  it('a broken manifest', async () => {
    const input = readFileSync(MANIFEST, 'utf8').replace('replicas: 4', 'replicas: many');
    const { code, err } = await sluice('apply -f -', { input });
    expect(code).toBe(1);
    expect(err).toMatch(/^<stdin>:8:.*spec\.replicas.*\nerror: nothing was applied/);
  });

  it('no server', async () => {
    expect(await sluice('get', { url: deadEndUrl })).toMatchObject(
      fails(`cannot reach the server at ${deadEndUrl}`),
    );
  });

  it('no database, until it is back', async () => {
    await postgres.stop();
    expect(await sluice('pause shop')).toMatchObject(fails('error: the database at'));
    expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
    expect((await fetch(`${server.url}/readyz`)).status).toBe(503);
    await postgres.start();
    expect(await sluice('get shop')).toMatchObject({ code: 0 });
  });
});

describe('serve', () => {
  it('says that the cluster is out of reach in apply, status and its log, with no token', async () => {
    const unreachable = 'cannot reach Kubernetes at https://127.0.0.1:';
    expect((await sluice(`apply -f ${MANIFEST}`)).err).toContain(unreachable);
    const status = async () => (await sluice('status shop --watch=false')).out;
    await expect.poll(status, patience).toContain(unreachable);
    expect(server.child.logTail(100)).toContain(unreachable);
    expect(server.child.logTail(100)).not.toContain('hunter2');
  });

  it('listens on loopback, and says so if its port is taken', async () => {
    const { hostname, port } = new URL(server.url);
    expect(hostname).toBe('127.0.0.1');
    await expect(serve(['--port', port], { DATABASE_URL: postgres.url })).rejects.toThrow(
      `error: port ${port} is in use`,
    );
  });

  it.each([
    ['postgres', /private database in .*: Postgres \d+/],
    ['pglite', /private database in .*: PGlite/],
  ])('without DATABASE_URL keeps its log in %s across a restart', async (engine, notice) => {
    const dataDir = join(folder.path, engine);
    await (await startLocalPostgres({ dataDir, engine })).stop();
    const first = await serve(['--data-dir', dataDir]);
    onTestFinished(() => first.child.stop());
    expect(first.child.logTail(100)).toMatch(notice);
    await sluice(`apply -f ${MANIFEST} -n kept`, first);
    const status = (at) => async () => (await sluice('get shop -n kept', at)).out;
    await expect.poll(status(first), patience).toContain('cannot reach Kubernetes');
    expect(first.child.logTail(100)).not.toContain('is away');
    first.child.signal('SIGINT');
    expect(await first.child.exited).toBe(0);

    const second = await serve(['--data-dir', dataDir]);
    onTestFinished(() => second.child.stop('SIGTERM'));
    expect(await status(second)()).toContain('registry.example/shop:v1');
  });
});

describe('audit and replay', () => {
  const RECORDED = 'formats/1/log.jsonl';

  it('an export verifies and replays with no server, as the server would', async () => {
    const { out: input } = await sluice('audit export');
    const offline = { input: `\uFEFF${input.replaceAll('\n', '\r\n')}\n`, url: deadEndUrl };
    const head = /Head: (\S+)/.exec((await sluice('audit verify -f -', offline)).out)![1];
    expect(await sluice(`audit verify --head ${head}`)).toMatchObject({ code: 0 });
    const replay = 'replay shop --diff 1 --at 3';
    const { out } = await sluice(`${replay} -f -`, offline);
    expect(out).toMatch(/replicas +1 +4/);
    expect((await sluice(replay)).out).toBe(out);
    expect((await sluice('audit shop --type SpecApplied --since 1h')).out).toContain(
      'rollout created',
    );
    expect((await sluice('timeline shop --limit 99')).out).toContain('Revision 1 (');
  });

  it("a viewer's export says that it cannot be verified, and still replays", async () => {
    const token = (await sluice('token create reader --role view')).out.trim();
    const more = { SLUICE_TOKEN_COMMAND: `echo ${token}` };
    const { out: input, err } = await sluice('audit export', { more });
    const MASKED = 'masked, since it was made without the role admin, so it cannot be verified';
    expect(err).toContain(MASKED);
    expect(await sluice('audit verify --partial -f -', { input })).toMatchObject(fails(MASKED));
    expect(await sluice('replay shop --at 3 -f -', { input })).toEqual({
      ...(await sluice('replay shop --at 3')),
      err: expect.stringContaining(MASKED),
    });
    const gapped = input.replace(/.*"stream":"default\/shop","version":2,.*\n/, '');
    expect(await sluice('replay shop -f -', { input: gapped })).toMatchObject(
      fails('version 2 is missing'),
    );
  });

  it('the recorded log of format version 3 verifies, and its masked export folds', async () => {
    const { head } = JSON.parse(readFileSync('formats/3/record.json', 'utf8')).end;
    const verify = `audit verify -f formats/3/log.jsonl --head ${head}`;
    expect(await sluice(verify)).toMatchObject({ code: 0 });
    expect((await sluice('replay shop -n shop -f formats/3/masked.jsonl')).out).toContain(
      'shop:v1',
    );
    expect((await sluice('replay shop -n lab-1 -f formats/3/outage.jsonl')).out).toMatch(
      /1 +stable +6/,
    );
  });

  it.each([
    [2, 'lab-1', /1 +stable +4/],
    [4, 'lab', /4 +stable +4 +100% +registry.example\/shop:v1/],
    [7, 'lab', /4 +stable +4 +- +shop:last/],
  ])(
    'the recorded log of format version %i verifies and folds',
    async (version, namespace, row) => {
      const file = `formats/${version}/log.jsonl`;
      expect(await sluice(`audit verify -f ${file}`)).toMatchObject({ code: 0 });
      expect((await sluice(`replay shop -n ${namespace} -f ${file}`)).out).toMatch(row);
    },
  );

  it('the recorded log of format version 1 folds, and not once it is edited', async () => {
    const replay = 'replay shop -n store --at 30 -f';
    expect((await sluice(`${replay} ${RECORDED}`)).out).toMatch(/2 +old +2 +50% -> 0%/);
    const input = readFileSync(RECORDED, 'utf8').replace('"replicas":4', '"replicas":5');
    expect(await sluice(`${replay} -`, { input })).toMatchObject(fails('has been edited'));
    expect(await sluice('audit verify -f -', { input })).toMatchObject({ code: 1 });
    expect(await sluice('audit verify -f README.md')).toMatchObject(
      fails('README.md:1: this is not JSON'),
    );
  });
});

describe('archives', () => {
  const NAME = 'sluice-000000000001.jsonl';
  const [ARCHIVES, REST] = ['formats/6/archives', 'formats/6/log.jsonl'];

  it('of format version 6 verify and replay with what is left, and a bad one is named', async () => {
    const lines = readFileSync(`${ARCHIVES}/${NAME}`, 'utf8').trimEnd().split('\n');
    const verify = (name, content) => {
      writeFileSync(join(folder.path, name), content.join('\n'));
      return sluice(`audit verify -f ${REST} --archive ${join(folder.path, name)}`);
    };
    const replay = `replay shop -n store --at 9 -f`;
    const [whole, rest, missing, short, edited, foreign, old, refused, original] =
      await Promise.all([
        sluice(`audit verify -f ${REST} --archive ${ARCHIVES}`),
        sluice(`audit verify -f ${REST}`),
        sluice('audit verify -f -', { input: readFileSync(REST, 'utf8') }),
        verify('short', lines.slice(0, -1)),
        verify('edited', lines.with(0, lines[0].replace('"actor":"', '"actor":"x'))),
        sluice(`audit verify -f ${REST} --archive formats/4/log.jsonl`),
        sluice(`${replay} ${REST} --archive ${ARCHIVES}`),
        sluice(`${replay} ${REST}`),
        sluice(`${replay} formats/1/log.jsonl`),
      ]);
    expect(whole.out).toContain(`${lines.length + 2} events are intact`);
    expect(rest).toMatchObject({
      code: 0,
      err: expect.stringContaining(`after position ${lines.length}`),
    });
    expect(missing.out).toContain(`the archive ${NAME} is missing`);
    expect(short).toMatchObject({
      code: 1,
      out: expect.stringContaining(`short is not the archive ${NAME}`),
    });
    expect(edited.out).toMatch(/edited: position 1 .* has been edited/);
    expect(foreign).toMatchObject(fails(`formats/4/log.jsonl and ${REST} differ`));
    expect(old).toEqual(original);
    expect(refused).toMatchObject(fails('give every archive with --archive'));
  });

  it("are made beside the server, and read with the server's log", async () => {
    const to = join(folder.path, 'archives');
    // With the cluster out of reach, Argo's notifications cannot move on.
    const archive = `audit archive --before 0s --skip-notifications --to ${to}`;
    expect(await sluice(`${archive} --data-dir ${to}`)).toMatchObject(
      fails('DATABASE_URL is not set'),
    );
    expect(await sluice(`-n shop ${archive}`)).toMatchObject(fails('takes no --namespace'));
    const bare = postgres.url.replace(/\/postgres(?=\?|$)/, '/template1');
    expect(await sluice(archive, { more: { DATABASE_URL: bare } })).toMatchObject(
      fails('has schema 0'),
    );
    const { out: before } = await sluice('replay shop --at 1');
    const made = await sluice(archive, { more: { DATABASE_URL: postgres.url } });
    expect(made.out).toMatch(/events from position 1 .*\n[1-9]\d* events of .* are deleted/);
    const [refused, replayed, verified] = await Promise.all([
      sluice('replay shop --at 1'),
      sluice(`replay shop --at 1 --archive ${to}`),
      sluice(`audit verify --head 0: --archive ${to}`),
    ]);
    expect(refused).toMatchObject(fails('version 1 is archived'));
    expect(replayed.out).toBe(before);
    expect(verified).toMatchObject({ code: 0, out: expect.stringContaining('events are intact') });
  });
});
