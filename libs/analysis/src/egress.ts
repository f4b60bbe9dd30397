import { RequestFailed, type Reply, type Request, type Send } from '@sluice/util';
import { lookup as systemLookup, type LookupAddress } from 'node:dns';
import http from 'node:http';
import https from 'node:https';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { agentThrough } from './proxy/agents';
import { ProxyFailed, type Proxies } from './proxy/proxies';

export const LARGEST_REPLY = 4 * 2 ** 20;

/** Where clouds hand out credentials, and the addresses that mean "this machine" by accident. */
const RESERVED = new BlockList();
RESERVED.addSubnet('169.254.0.0', 16);
RESERVED.addSubnet('0.0.0.0', 8);
RESERVED.addAddress('100.100.100.200');
RESERVED.addSubnet('fe80::', 10, 'ipv6');
RESERVED.addSubnet('fd00:ec2::', 32, 'ipv6');
RESERVED.addSubnet('64:ff9b::a9fe:0', 112, 'ipv6');
RESERVED.addAddress('::', 'ipv6');

/** With these, a body could pass for a second request, which a proxy would send to any host. */
const FRAMING = /^(content-length|transfer-encoding)$/i;

export interface EgressOptions {
  /** Host names, addresses and `*.domain`. Without it, any host that is not link-local. */
  readonly allowed?: readonly string[] | undefined;
  readonly proxies?: Proxies;
  /** The operator has chosen every address, which vouches for a name as `allowed` does. */
  readonly isForOperator?: boolean;
  readonly resolve?: LookupFunction;
}

/** The way out for every call whose address a user has chosen. */
export class Egress {
  constructor(private readonly options: EgressOptions = {}) {}

  /** Why a URL may not be called, as far as can be told without looking its host up. */
  objectionTo(url: URL): string | undefined {
    const host = url.hostname.replace(/^\[|\]$|\.$/g, '');
    if (!['http:', 'https:'].includes(url.protocol)) return 'only http and https are allowed';
    const fits = (entry: string): boolean =>
      entry.startsWith('*.') ? host.endsWith(entry.slice(1)) : entry === host;
    if (this.options.allowed?.some(fits) === false) return 'it is not in SLUICE_ALLOWED_HOSTS';
    return isIP(host) && this.isReserved(host) ? 'it is a link-local address' : undefined;
  }

  /** The addresses that are checked are the ones that are used, so a name cannot change in between. */
  readonly lookup: LookupFunction = (host, options, done) =>
    (this.options.resolve ?? systemLookup)(host, { ...options, all: true }, (error, found) => {
      if (error) return done(error, []);
      const addresses = found as LookupAddress[];
      const [first] = addresses;
      if (!first || addresses.some(({ address }) => this.isReserved(address))) {
        done(new RequestFailed(`${host} is refused: it leads to a link-local address`), []);
      } else if (options.all) done(null, addresses);
      else done(null, first.address, first.family);
    });

  readonly send: Send = async (request, signal) => {
    const { host } = request.url;
    const objection = this.objectionTo(request.url);
    if (objection) throw new RequestFailed(`${host} is refused: ${objection}`);
    try {
      return await this.exchange(request, signal);
    } catch (error) {
      if (error instanceof RequestFailed) throw error;
      const cause = signal.aborted ? 'it took too long' : causeOf(error);
      throw new RequestFailed(`the call to ${host} failed: ${cause}`);
    }
  };

  private async exchange(request: Request, signal: AbortSignal): Promise<Reply> {
    const { url, method, headers, body, insecure } = request;
    const proxy = this.options.proxies?.for(url);
    if (proxy) await this.checkForProxy(request, signal);
    const given = Object.entries(headers).filter(([name]) => !FRAMING.test(name));
    const options = {
      method,
      headers: { 'user-agent': 'sluice', ...Object.fromEntries(given) },
      signal,
      lookup: this.lookup,
      agent: proxy ? agentThrough(proxy, url.protocol, { signal }) : false,
      rejectUnauthorized: !insecure,
    };
    const reply = await new Promise<http.IncomingMessage>((resolve, reject) =>
      (url.protocol === 'https:' ? https : http)
        .request(url, options, resolve)
        .on('error', reject)
        .end(body),
    ).catch((error: unknown) => {
      const isToldApart = !proxy || error instanceof ProxyFailed;
      throw isToldApart ? error : new ProxyFailed(`${causeOf(error)}, through the proxy`);
    });
    if (proxy && reply.statusCode === 407) {
      // Its body may quote the credentials.
      reply.destroy();
      throw new ProxyFailed('the proxy answered 407');
    }
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of reply as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > LARGEST_REPLY) {
        throw new RequestFailed(`the reply of ${url.host} is over ${LARGEST_REPLY / 2 ** 20} MiB`);
      }
      chunks.push(chunk);
    }
    return { status: reply.statusCode ?? 0, body: Buffer.concat(chunks).toString() };
  }

  /**
   * A proxy looks a name up again, and may get another answer. So a name that nobody has vouched
   * for must resolve here, and be called over TLS, where metadata services hand out nothing.
   */
  private async checkForProxy({ url, headers }: Request, signal: AbortSignal): Promise<void> {
    const refusal = (why: string): Error => new RequestFailed(`${url.host} is refused: ${why}`);
    const isPlain = url.protocol === 'http:';
    const leadsElsewhere = ([name, value]: [string, string]): boolean =>
      name.toLowerCase() === 'host' && value.toLowerCase() !== url.host;
    if (isPlain && Object.entries(headers).some(leadsElsewhere))
      throw refusal('a proxy would call the host in its Host header');
    if (isIP(url.hostname.replace(/^\[|\]$/g, ''))) return;
    const isVouchedFor = this.options.isForOperator || this.options.allowed !== undefined;
    const mend = 'so it must be in SLUICE_ALLOWED_HOSTS or NO_PROXY';
    if (isPlain && !isVouchedFor) throw refusal(`it is plain http through a proxy, ${mend}`);
    const error = await new Promise<Error | null>((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', reject);
      this.lookup(url.hostname, {}, resolve);
    });
    if (error instanceof RequestFailed) throw error;
    if (error && !isVouchedFor) throw refusal(`only the proxy could look it up, ${mend}`);
  }

  private isReserved(address: string): boolean {
    const isListed = this.options.allowed?.includes(address) ?? false;
    return (
      !isListed && RESERVED.check(address.replace(/%.*/, ''), isIP(address) === 6 ? 'ipv6' : 'ipv4')
    );
  }
}

function causeOf(error: unknown): string {
  if (error instanceof ProxyFailed) return error.message;
  return (error as NodeJS.ErrnoException).code ?? 'no reason given';
}
