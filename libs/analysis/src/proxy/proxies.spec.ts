import { inspect } from 'node:util';
import { expect, it } from 'vitest';
import { Proxies } from './proxies';

const proxyOf = (url: string, env: NodeJS.ProcessEnv) => new Proxies(env).for(new URL(url));

it.each([
  ['https://a.test', { HTTPS_PROXY: 'http://up:1', https_proxy: 'http://low:1' }, 'http://up:1'],
  ['https://a.test', { HTTPS_PROXY: '', https_proxy: 'low:3128' }, 'http://low:3128'],
  ['https://a.test', { HTTP_PROXY: 'plain:1', ALL_PROXY: 'all:1' }, undefined],
  ['http://a.test', { http_proxy: 'https://[fd00::1]:1/' }, 'https://[fd00::1]:1'],
  ['http://a.test', { HTTPS_PROXY: 'secure:1' }, undefined],
  ['http://a.test', { HTTP_PROXY: 'plain:1', no_proxy: 'a.test' }, undefined],
])('sends %s with %j to %s', (url, env, origin) => expect(proxyOf(url, env)?.origin).toBe(origin));

it.each([
  ['', 'localhost:9090', true],
  ['', '127.8.0.1', true],
  ['', '[::1]', true],
  ['', 'a.test.', false],
  ['*', '10.0.0.1', true],
  ['b.test, A.Test', 'a.test', true],
  ['a.test', 'x.a.test', true],
  ['a.test', 'xa.test', false],
  ['.svc', 'prometheus.monitoring.svc', true],
  ['.a.test', 'a.test', false],
  ['*.a.test', 'a.test', false],
  ['*.a.test', 'x.a.test', true],
  ['a.test:443', 'a.test', true],
  ['a.test:443', 'a.test:8443', false],
  ['bücher.test', 'bücher.test', true],
  ['10.0.0.0/8', '10.2.3.4:9090', true],
  ['10.0.0.0/8', '11.2.3.4', false],
  ['10.0.0.1:9090', '10.0.0.1:9090', true],
  ['0.1', '10.0.0.1', false],
  ['fd00::/8', '[fd12::1]', true],
  ['fd00:0::1', '[fd00::1]:9090', true],
  ['[fd00::1]:9090', '[fd00::1]', false],
  ['10.0.0.0/99,/,:1,,fe80::1%eth0', '10.0.0.1', false],
])('with NO_PROXY=%s, %s is called directly: %s', (NO_PROXY, host, isDirect) => {
  expect(!proxyOf(`https://${host}`, { HTTPS_PROXY: 'proxy:1', NO_PROXY })).toBe(isDirect);
});

it.each(['socks5://me:hunter2@proxy', 'http://me:12/hunter2@proxy', 'me:hunter2@proxy:port'])(
  'refuses %s without repeating it',
  (HTTPS_PROXY) => {
    expect(() => proxyOf('https://a.test', { HTTPS_PROXY })).toThrow(
      /^HTTPS_PROXY must be an http or https URL, with its password percent-encoded$/,
    );
    expect(inspect(new Proxies({ HTTPS_PROXY }))).not.toContain('hunter2');
  },
);
