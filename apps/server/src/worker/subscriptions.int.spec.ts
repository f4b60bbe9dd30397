// From the log in a real Postgres to receivers on loopback. The cluster is a stand-in.
import { Egress } from '@sluice/analysis';
import { SHOP, TestApi } from '@sluice/api/testing';
import { checkNotifications, ConfigReader, Dispatcher, OutboxSender } from '@sluice/application';
import { PostgresCursors, PostgresDocuments, PostgresOutbox } from '@sluice/event-store';
import { occasionsOf } from '@sluice/intake';
import { KubeError } from '@sluice/kubernetes';
import { serveOnLoopback } from '@sluice/lab-real';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json, text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';

const SECRET = 'hunter2';
const REASON = '<!channel> [pay](http://a.example) <b>*now*</b> `x`\r\nBcc: x@a.example';
const PLATFORM = 'argo-rollouts';

let api, options, receiver, requests, attempts, cluster, answer, workers, settings;
let teams = 0;
beforeAll(async () => {
  api = await TestApi.start({ clusters: [{ name: 'eu' }] });
  receiver = await serveOnLoopback(
    createServer(async (request, response) => {
      const seen = { path: request.url, headers: request.headers, body: await json(request) };
      requests.push(seen);
      const [status, body] = await answer(seen);
      response.writeHead(status).end(body);
    }),
  );
});
afterAll(() => Promise.all([api.stop(), receiver.close()]));

const kube = {
  async get(kind, namespace) {
    const found = cluster[`${kind} ${namespace}`];
    if (found instanceof Error) throw found;
    return found && { data: found };
  },
};
function define(services, namespace = PLATFORM, secret = { key: SECRET }) {
  const entries = (all, map) =>
    Object.fromEntries(Object.entries(all).map(([k, v]) => [k, map(v)]));
  cluster[`ConfigMap ${namespace}`] = entries(services, JSON.stringify);
  cluster[`Secret ${namespace}`] = entries(secret, btoa);
}

/** Whatever host is asked for, the call goes to the receiver, which is told the host in the path. */
const egress = new Egress();
const toReceiver = {
  lookup: egress.lookup,
  objectionTo: (url) => egress.objectionTo(url),
  send: ({ url, ...request }, signal) =>
    egress.send({ ...request, url: new URL(`${receiver.url}/${url.host}${url.pathname}`) }, signal),
};

beforeEach(async () => {
  [requests, attempts, cluster] = [[], [], {}];
  answer = ({ path }) => [200, path.includes('slack') ? '{"ok":true}' : '1'];
  settings = { namespace: PLATFORM, selfService: false };
  await api.database.query('TRUNCATE sluice.cursors, sluice.outbox');
  options = {
    kube,
    settings,
    occasionsOf,
    log: api.log,
    documents: new PostgresDocuments(api.database),
    cursors: new PostgresCursors(api.database),
    outbox: new PostgresOutbox(api.database),
    consoleUrl: 'https://sluice.example/',
    networks: { forOperator: toReceiver, forTeams: new Egress({ allowed: ['127.0.0.1'] }) },
    onAttempt: (attempt) => attempts.push(attempt),
    onTrouble: (cause) => expect.unreachable(cause),
  };
  workers = [1, 2].map(() => ({
    dispatcher: new Dispatcher(options),
    sender: new OutboxSender({ ...options, clusters: [options.kube] }),
  }));
});

const annotationsFor = (recipients) =>
  Object.fromEntries(
    Object.entries(recipients).map(([service, recipient]) => [
      `notifications.argoproj.io/subscribe.on-rollout-aborted.${service}`,
      recipient,
    ]),
  );
function serving(recipients, namespace = `team-${++teams}`) {
  const manifest = parse(SHOP);
  manifest.metadata.annotations = annotationsFor(recipients);
  return api.serving(namespace, JSON.stringify(manifest));
}
async function abort(id, tag = 'v2') {
  await api.client().command(id, 'set-image', { container: '*', image: `shop:${tag}` });
  await api.advance(id, 'ReleaseStarted');
  await api.client().command(id, 'abort', { reason: REASON });
}
const dispatch = () => Promise.all(workers.map(({ dispatcher }) => dispatcher.step()));
async function deliver() {
  while ((await Promise.all(workers.map(({ sender }) => sender.step()))).includes(true))
    await Promise.all(workers.map(({ sender }) => sender.drain()));
}
async function abortFor(recipients, namespace) {
  const id = await serving(recipients, namespace);
  await dispatch();
  await abort(id);
  await dispatch();
  return id;
}
const hasten = () => api.database.query('UPDATE sluice.outbox SET due_at = 0 WHERE due_at > 0');
const causes = () => attempts.flatMap(({ failure }) => failure?.cause ?? []).sort();
const hook = (host) => ({ [`service.webhook.${host}`]: { url: `https://${host}.example/$key` } });

it('tells each service who, why and which image, and keeps the reason as text', async () => {
  const recipientUrls = (host) => ({ recipientUrls: { shop: `https://${host}/$key` } });
  define({
    'service.slack': { token: '$key', icon: ':ship:' },
    'service.teams': recipientUrls('office.example'),
    'service.teams-workflows': recipientUrls('flow.example'),
    'service.webhook.log': {
      url: 'https://log.example/in',
      headers: [{ name: 'X-Key', value: 'is $key' }],
      basicAuth: { username: 'me', password: '$key' },
    },
    'service.pagerduty': { token: '$key', from: 'ops@a.example' },
    'service.pagerdutyv2': { serviceKeys: { shop: '$key' } },
  });
  const names = ['teams', 'teams-workflows', 'log', 'pagerduty', 'pagerdutyv2'];
  const id = await abortFor({
    slack: '$key',
    ...Object.fromEntries(names.map((n) => [n, 'shop'])),
  });
  await deliver();
  expect(causes()).toEqual([]);
  requests.sort((a, b) => a.path.localeCompare(b.path));
  expect(requests).toMatchObject([
    {
      path: '/api.pagerduty.com/incidents',
      headers: { authorization: `Token token=${SECRET}`, from: 'ops@a.example' },
      body: { incident: { service: { id: 'shop' } } },
    },
    {
      path: '/events.pagerduty.com/v2/enqueue',
      body: { routing_key: SECRET, event_action: 'trigger', payload: { severity: 'critical' } },
    },
    { path: `/flow.example/${SECRET}` },
    {
      path: '/log.example/in',
      headers: { 'x-key': `is ${SECRET}`, authorization: `Basic ${btoa(`me:${SECRET}`)}` },
      body: { ...id, actor: 'admin', requestedBy: 'admin', images: ['shop:v2'], revision: 2 },
    },
    { path: `/office.example/${SECRET}` },
    {
      path: '/slack.com/api/chat.postMessage',
      headers: { authorization: `Bearer ${SECRET}` },
      body: { channel: '$key', icon_emoji: ':ship:' },
    },
  ]);
  const bodies = requests.map(({ body }) => JSON.stringify(body));
  for (const body of bodies) {
    for (const part of [
      /admin/,
      /Bcc/,
      /shop(:|&#58;)v2/,
      /sluice.example\/#\/rollouts\/team-1\/shop/,
    ])
      expect(body).toMatch(part);
  }
  const [, , flow, log, office, slack] = requests.map(({ body }) => body);
  const blocks = flow.attachments[0].content.body;
  expect([...new Set(blocks.map(({ type }) => type))]).toEqual(['RichTextBlock']);
  expect(log.text).toMatch(/^```[^`<]+```$/);
  expect(office.sections[0].facts.map(({ value }) => value).join()).not.toMatch(/[<[*`\n]/);
  expect(JSON.stringify(slack.blocks[1])).not.toMatch(/<|mrkdwn/);
});

it('sends a mail to which no text can add a header, and does not repeat what the server says', async () => {
  const mails = [];
  let isLocked = true;
  const smtp = new SMTPServer({
    disableReverseLookup: true,
    onAuth: ({ username, password }, { secure }, done) =>
      isLocked || password !== SECRET || !secure
        ? done(new Error(`${password} is wrong`))
        : done(null, { user: username }),
    onData: (stream, { envelope }, done) =>
      text(stream).then((mail) => (mails.push([envelope.rcptTo.length, mail]), done())),
  }).on('error', () => undefined);
  await once(smtp.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => smtp.close());
  const login = { username: 'me', password: '$key', insecure_skip_verify: true };
  const { port } = smtp.server.address();
  define({ 'service.email': { host: '127.0.0.1', port, from: 'sluice@a.example', ...login } });
  await abortFor({ email: 'a@a.example, b@a.example;c@a.example\nBcc: d@a.example' });
  await deliver();
  expect(causes().at(0)).toMatch(/is not a list of up to 50 addresses/);
  expect(causes().at(-1)).toBe('the mail to 127.0.0.1 failed: EAUTH 535');
  isLocked = false;
  await hasten();
  await deliver();
  expect(mails).toEqual([[2, expect.stringMatching(/^Subject: Rollout \S+ is aborted/m)]]);
  const mail = mails[0][1].replaceAll('=\r\n', '');
  expect(mail).toMatch(/^Content-Type: text\/plain.*^Image: shop:v2/ms);
  expect(mail).not.toMatch(/^Bcc/im);
});

it('sends no history from before its first look, and nothing twice', async () => {
  define(hook('a'));
  const id = await serving({ a: '' });
  await abort(id, 'old');
  await dispatch();
  const start = await api.log.lastPosition();
  await abort(id, 'new');
  for (const { dispatcher } of workers) {
    // As if the last worker had died before it moved the cursor.
    await api.database.query('UPDATE sluice.cursors SET position = $1, leased_until = 0', [start]);
    expect(await dispatcher.step()).toBe(true);
    await deliver();
  }
  expect(requests.map(({ body }) => body.images)).toEqual([['shop:new']]);
});

it('goes on to others while one receiver hangs, and retries that one in order until it expires', async () => {
  define({ ...hook('dead'), ...hook('live') });
  let wake;
  const hanging = new Promise((resolve) => (wake = resolve));
  answer = ({ path }) => (path.includes('dead') ? hanging : [200, '']);
  const id = await abortFor({ dead: '', live: '' });
  await abort(id, 'v3');
  await dispatch();
  const sent = (host) =>
    requests.filter((r) => r.path.includes(host)).flatMap((r) => r.body.images);
  const step = () => workers[0].sender.step();
  await expect.poll(() => step().then(() => sent('live')), { timeout: 9000 }).toHaveLength(2);
  wake([503, SECRET]);
  await workers[0].sender.drain();
  await hasten();
  await deliver();
  expect(sent('dead').length).toBeGreaterThan(1);
  expect(new Set(sent('dead'))).toEqual(new Set(['shop:v2']));
  await api.database.query('UPDATE sluice.outbox SET expires_at = 0');
  await hasten();
  await deliver();
  expect(causes().slice(-2)).toEqual(Array(2).fill('it has been tried for too long'));
  expect(causes().join()).not.toContain(SECRET);
  expect(await api.database.query('SELECT FROM sluice.outbox WHERE due_at IS NOT NULL')).toEqual(
    [],
  );
});

it('waits for a cluster that is away, and for a right that is missing', async () => {
  const id = await serving({ a: '' });
  await dispatch();
  await abort(id);
  cluster[`ConfigMap ${PLATFORM}`] = new KubeError(0, 'away');
  await expect(dispatch()).rejects.toThrow('away');
  cluster[`ConfigMap ${PLATFORM}`] = new KubeError(403, 'forbidden');
  await dispatch();
  await deliver();
  define(hook('a'));
  await hasten();
  await deliver();
  expect(requests).toHaveLength(1);
});

it("keeps a team's own services to its own Secret, and to the hosts that are allowed", async () => {
  settings.selfService = true;
  define({ 'service.teams': { recipientUrls: {} } });
  const own = {
    'service.webhook.mine': { url: `${receiver.url}/$own/$key` },
    'service.webhook.barred': { url: receiver.url.replace('127.0.0.1', 'localhost') },
    'service.email': { host: 'localhost', port: new URL(receiver.url).port, from: 'a@a.example' },
  };
  define(own, 'mine', { own: 'ours' });
  await abortFor({ mine: '', barred: '', email: 'a@a.example', teams: receiver.url }, 'mine');
  await abortFor({ mine: '' }, 'neighbour');
  await deliver();
  expect(requests.map(({ path }) => path)).toEqual(['/ours/$key']);
  expect([...new Set(causes())]).toEqual([
    expect.stringContaining('the service is not defined'),
    'its recipientUrls lack a recipient that looks like a URL',
    'localhost is refused: it is not in SLUICE_ALLOWED_HOSTS',
    expect.stringMatching(/^localhost:\d+ is refused/),
  ]);
});

it('says what a Rollout object would miss', async () => {
  define({
    'service.slack': { token: '$gone' },
    'service.teams': { recipientUrls: {} },
    ...hook('a'),
  });
  define(hook('mine'), 'shop');
  const annotations = annotationsFor({ slack: 'c', teams: 'c', a: '', mine: '' });
  const object = { metadata: { namespace: 'shop', annotations } };
  const problems = await checkNotifications(object, new ConfigReader(kube, settings));
  expect(problems.map(({ message }) => message)).toEqual(
    [
      '"mine" is not defined',
      '"slack" cannot send: its token refers to a key',
      '"teams" cannot send: its recipientUrls lack "c"',
      'in namespace shop is ignored until SLUICE_NOTIFICATIONS_SELF_SERVICE',
    ].map((words) => expect.stringContaining(words)),
  );
});

it("sends with the services of a rollout's own cluster, also while another is away", async () => {
  const home = await serving({ log: '' });
  const manifest = parse(SHOP);
  manifest.metadata.annotations = annotationsFor({ log: '' });
  const id = await api.serving(home.namespace, JSON.stringify(manifest), 'eu');
  const data = {
    ConfigMap: { 'service.webhook.log': '{"url":"https://eu.example/$key"}' },
    Secret: { key: btoa('of-eu') },
  };
  const eu = { cluster: 'eu', get: async (kind) => ({ data: data[kind] }) };
  const dispatcher = new Dispatcher({ ...options, kube: eu });
  const sender = new OutboxSender({ ...options, clusters: [kube, eu] });
  await Promise.all([dispatcher.step(), dispatch()]);
  cluster[`ConfigMap ${PLATFORM}`] = new KubeError(0, 'it is away');
  for (const each of [home, id]) await abort(each);
  await expect(dispatch()).rejects.toThrow('it is away');
  await dispatcher.step();
  await sender.step();
  await sender.drain();
  expect(requests).toMatchObject([{ path: '/eu.example/of-eu', body: id }]);
});
