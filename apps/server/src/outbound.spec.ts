// Every client against a loopback proxy, which serves each call itself and passes none on.
import { connectAws } from '@sluice/analysis';
import { Oidc } from '@sluice/application';
import { connectElbv2 } from '@sluice/routers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { afterAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { readSettings } from './settings';

// No name is looked up for real, so a call that misses the proxy goes nowhere.
vi.mock('node:dns', async (original) => {
  const { default: dns } = await original();
  const known = { 'metrics.test': '192.0.2.1', 'sly.test': '169.254.1.1' };
  const real = dns.lookup;
  dns.lookup = (host, options, done) => {
    if (host === '127.0.0.1') return real(host, options, done);
    if (known[host] && !options.hints) return done(null, [{ address: known[host], family: 4 }]);
    done(Object.assign(new Error(host), { code: 'ENOTFOUND' }));
  };
  return { default: dns, lookup: dns.lookup };
});

const folder = mkdtempSync(join(tmpdir(), 'sluice-proxy-'));
const pem = join(folder, 'pem');
const selfSigned = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout -';
writeFileSync(pem, execFileSync('openssl', selfSigned.split(' '), { stdio: 'pipe' }));

let seen, answer, onConnect;
async function serve(request, response) {
  const { method, url, headers } = request;
  const call = { line: `${method} ${url}`, headers, body: await text(request) };
  seen.push(call);
  response.end(answer(call, response));
}
const secure = https.createServer({ key: readFileSync(pem), cert: readFileSync(pem) }, serve);
const proxy = http.createServer(serve).on('connect', ({ url, headers }, socket) => {
  seen.push({ line: `CONNECT ${url}`, headers });
  onConnect(socket.on('error', () => undefined));
});
await once(proxy.listen(0, '127.0.0.1'), 'listening');
const address = `127.0.0.1:${proxy.address().port}`;
const PROXY = `http://me:hunter%402@${address}`;
const BASIC = `Basic ${btoa('me:hunter@2')}`;

beforeEach(() => {
  [seen, answer] = [[], () => 'ok'];
  onConnect = (socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    secure.emit('connection', socket);
  };
  vi.unstubAllEnvs();
  const aws = { ACCESS_KEY_ID: 'test', SECRET_ACCESS_KEY: 'test', EC2_METADATA_DISABLED: 'true' };
  const files = { CONFIG_FILE: devNull, SHARED_CREDENTIALS_FILE: devNull, PROFILE: undefined };
  for (const [name, value] of Object.entries({ ...aws, ...files }))
    vi.stubEnv(`AWS_${name}`, value);
});
afterAll(() => {
  proxy.close().closeAllConnections();
  rmSync(folder, { recursive: true });
});

const outbound = (env = {}) =>
  readSettings({
    DATABASE_URL: 'postgres://db/sluice',
    AWS_REGION: 'eu-west-1',
    HTTPS_PROXY: PROXY,
    http_proxy: PROXY,
    ...env,
  }).outbound;
const lines = () => seen.map(({ line }) => line);
const never = () => new AbortController().signal;
const trustAnyCertificate = () => vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');

describe("a template's call", () => {
  const LISTED = { SLUICE_ALLOWED_HOSTS: 'metrics.test,sly.test,far.test' };
  const call = (url, env = {}, more = {}, signal = never()) =>
    outbound(env).forTemplates(
      { url: new URL(url), method: 'GET', headers: {}, insecure: true, ...more },
      signal,
    );

  it('tunnels https, and shows the password to the proxy alone', async () => {
    expect(await call('https://metrics.test/a')).toEqual({ status: 200, body: 'ok' });
    expect(lines()).toEqual(['CONNECT metrics.test:443', 'GET /a']);
    expect(seen.map(({ headers }) => headers['proxy-authorization'])).toEqual([BASIC, undefined]);
    expect(seen.map(({ headers }) => headers['user-agent'])).toEqual(['sluice', 'sluice']);
  });

  it("checks the host's certificate in the tunnel", async () => {
    await expect(call('https://metrics.test', {}, { insecure: false })).rejects.toThrow(
      'SELF_SIGNED_CERT, through the proxy',
    );
  });

  it('hands plain http to the proxy, as one request whatever its headers say', async () => {
    const headers = { 'content-length': '0', 'user-agent': 'mine' };
    const body = 'GET http://other.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n';
    await call('http://far.test:9090/a?b', LISTED, { method: 'POST', headers, body });
    expect(seen).toMatchObject([{ line: 'POST http://far.test:9090/a?b', body }]);
    expect(seen[0].headers).toMatchObject({ 'proxy-authorization': BASIC, 'user-agent': 'mine' });
  });

  it('goes straight to an exempt host', async () => {
    await call(`http://${address}/a`);
    expect(lines()).toEqual(['GET /a']);
    expect(seen[0].headers['user-agent']).toBe('sluice');
  });

  it.each([
    ['https://other.test', LISTED, {}, 'not in SLUICE_ALLOWED_HOSTS'],
    ['https://sly.test', {}, {}, 'leads to a link-local address'],
    ['http://sly.test', LISTED, {}, 'leads to a link-local address'],
    ['https://far.test', {}, {}, 'only the proxy could look it up'],
    ['http://metrics.test', {}, {}, 'plain http through a proxy'],
    ['http://metrics.test', LISTED, { host: 'other.test' }, 'Host header'],
  ])('to %s with %j and %j never reaches the proxy', async (url, env, headers, why) => {
    await expect(call(url, env, { headers })).rejects.toThrow(why);
    expect(seen).toEqual([]);
  });

  it("does not take a proxy's refusal for the host's, or repeat it", async () => {
    onConnect = (socket) => socket.end(`HTTP/1.1 407 ${PROXY}\r\n\r\n${BASIC}`);
    const error = await call('https://metrics.test').catch((error) => error);
    expect(error.message).toBe('the call to metrics.test failed: the proxy answered 407');
    expect(inspect(error)).not.toContain('hunter');
  });

  it("does not hand on a proxy's complaint about the password", async () => {
    answer = (_call, response) => ((response.statusCode = 407), PROXY);
    await expect(call('http://far.test', LISTED)).rejects.toThrow(/the proxy answered 407$/);
  });

  it('hangs up on a silent proxy when its time is over', async () => {
    const time = new AbortController();
    let ended;
    onConnect = (socket) => {
      ended = once(socket.resume(), 'end').then(() => socket.end());
      time.abort();
    };
    await expect(call('https://metrics.test', {}, {}, time.signal)).rejects.toThrow('too long');
    await ended;
  });
});

it("fetches an issuer's keys through the proxy, though only the proxy can look it up", async () => {
  const issuer = 'https://login.test';
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [await exportJWK(publicKey)];
  answer = () => JSON.stringify({ issuer, jwks_uri: 'https://keys.test/jwks', keys });
  const token = await new SignJWT({ iss: issuer, aud: 'sluice', sub: 'ada' })
    .setProtectedHeader({ alg: 'ES256' })
    .setExpirationTime('1h')
    .sign(privateKey);
  const { forOperator } = outbound({ SLUICE_ALLOWED_HOSTS: 'metrics.test' });
  const send = (request, signal) => forOperator({ ...request, insecure: true }, signal);
  const oidc = new Oidc([{ issuer, audience: 'sluice', nameClaim: 'sub', rules: [] }], send);
  expect(await oidc.holderOf(token)).toMatchObject({ name: 'ada (login.test)' });
  expect(lines()).toEqual(expect.arrayContaining(['CONNECT login.test:443', 'GET /jwks']));
});

describe('AWS', () => {
  const ELB = 'CONNECT elasticloadbalancing.eu-west-1.amazonaws.com:443';
  const tunnels = () => lines().filter((line) => line.startsWith('CONNECT'));
  const describeGroups = (env) =>
    connectElbv2({ ...outbound(env).aws, timeoutMs: 60_000 }).describeTargetGroups({});

  beforeEach(() => {
    trustAnyCertificate();
    const credentials =
      '<Credentials><AccessKeyId>role</AccessKeyId><SecretAccessKey>s</SecretAccessKey></Credentials>';
    answer = ({ body }) => {
      const action = new URLSearchParams(body).get('Action');
      return action ? `<R><${action}Result>${credentials}</${action}Result></R>` : '';
    };
  });

  function useWebIdentity() {
    vi.stubEnv('AWS_ACCESS_KEY_ID', undefined);
    vi.stubEnv('AWS_REGION', 'eu-west-1');
    vi.stubEnv('AWS_ROLE_ARN', 'arn:aws:iam::111122223333:role/sluice');
    vi.stubEnv('AWS_WEB_IDENTITY_TOKEN_FILE', pem);
  }

  it("takes ELBv2, and STS for the pod's role, through the proxy", async () => {
    useWebIdentity();
    await describeGroups();
    expect(tunnels()).toEqual(['CONNECT sts.eu-west-1.amazonaws.com:443', ELB]);
    expect(seen.at(-1).headers.authorization).toContain('Credential=role/');
  });

  it('keeps a tunnel for the next call', async () => {
    const client = connectElbv2({ ...outbound().aws, timeoutMs: 60_000 });
    await client.describeTargetGroups({});
    await client.describeTargetGroups({});
    expect(lines()).toEqual([ELB, 'POST /', 'POST /']);
  });

  it('takes CloudWatch through the proxy', async () => {
    await connectAws(outbound().aws).getMetricData({}, never());
    expect(tunnels()).toEqual(['CONNECT monitoring.eu-west-1.amazonaws.com:443']);
  });

  it('takes both roles of a signature through the proxy', async () => {
    useWebIdentity();
    const request = { url: new URL('https://aps.test'), method: 'GET', headers: {} };
    await connectAws(outbound().aws).sign(request, { roleArn: 'arn:other' }, never());
    const actions = seen.flatMap(({ body }) => new URLSearchParams(body).getAll('Action'));
    expect(actions).toEqual(['AssumeRoleWithWebIdentity', 'AssumeRole']);
  });

  it.each([
    ['http://aws.test:4566', 'POST http://aws.test:4566/'],
    [`http://${address}`, 'POST /'],
  ])('calls the endpoint %s as the variables say', async (AWS_ENDPOINT_URL, line) => {
    await describeGroups({ AWS_ENDPOINT_URL });
    expect(lines()).toEqual([line]);
  });

  it("reports a proxy's refusal without its words", async () => {
    onConnect = (socket) => socket.end(`HTTP/1.1 403 No\r\n\r\n${PROXY}`);
    await expect(describeGroups()).rejects.toThrow(/\(Unreachable\): the proxy answered 403$/);
  });
});
