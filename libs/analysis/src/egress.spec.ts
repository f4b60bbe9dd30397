// Nothing here connects to anything but its own loopback server: the guard is asked, not tried.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, describe, expect, it } from 'vitest';
import { Egress, LARGEST_REPLY } from './egress';

const objection = (url: string, allowed?: string[]) =>
  new Egress({ allowed }).objectionTo(new URL(url));

describe('the guard', () => {
  it.each([
    'http://169.254.169.254/',
    'http://2852039166/',
    'http://0xa9.254.1.1/',
    'http://[::ffff:169.254.170.2]/',
    'http://[fe80::1]/',
    'http://[fd00:ec2::254]/',
    'http://0/',
  ])('refuses %s', (url) => expect(objection(url)).toMatch('link-local'));

  it('lets other hosts through, and a link-local one that the operator lists', () => {
    expect(objection('https://prometheus.monitoring:9090/')).toBeUndefined();
    expect(objection('http://169.254.20.10/', ['169.254.20.10'])).toBeUndefined();
    expect(objection('file:///etc/passwd')).toMatch('only http');
  });

  it('keeps to the listed hosts', () => {
    const allowed = ['prometheus.monitoring', '*.example.com'];
    const passes = (host: string) => objection(`https://${host}/`, allowed) === undefined;
    expect(['Prometheus.monitoring.', 'a.b.example.com'].map(passes)).toEqual([true, true]);
    expect(
      ['badexample.com', 'example.com.evil.test', 'prometheus.monitoring@x.test'].some(passes),
    ).toBe(false);
  });

  it('refuses a name with any link-local address', async () => {
    const addresses = ['10.0.0.1', '169.254.169.254'].map((address) => ({ address, family: 4 }));
    const { lookup } = new Egress({ resolve: (_host, _options, done) => done(null, addresses) });
    const error = await new Promise((resolve) => lookup('innocent.example', {}, resolve));
    expect(error).toMatchObject({
      message: 'innocent.example is refused: it leads to a link-local address',
    });
  });
});

describe('a call', async () => {
  const paths: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    paths.push(url);
    if (url === '/huge') response.end(Buffer.alloc(LARGEST_REPLY + 1));
    if (url === '/moved') response.writeHead(302, { location: '/elsewhere' }).end();
    if (url.startsWith('/trickle')) response.write('.');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  const get = (path: string, ms = 60_000, egress = new Egress()) => {
    const url = new URL(`http://127.0.0.1:${(server.address() as { port: number }).port}${path}`);
    return egress.send({ url, method: 'GET', headers: {} }, AbortSignal.timeout(ms));
  };

  it('has limits on size and time, and names no query when it fails', async () => {
    await expect(get('/huge')).rejects.toThrow('is over 4 MiB');
    await expect(get('/trickle?key=k', 50)).rejects.toThrow(
      /^the call to [\d.:]+ failed: it took too long$/,
    );
  });

  it('follows no redirect, and is not made to a host that is refused', async () => {
    expect((await get('/moved')).status).toBe(302);
    await expect(get('/elsewhere', 1000, new Egress({ allowed: ['other'] }))).rejects.toThrow(
      'SLUICE_ALLOWED_HOSTS',
    );
    expect(paths).not.toContain('/elsewhere');
  });
});
