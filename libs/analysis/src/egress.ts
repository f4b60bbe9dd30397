import { lookup as systemLookup, type LookupAddress } from 'node:dns';
import http from 'node:http';
import https from 'node:https';
import { BlockList, isIP, type LookupFunction } from 'node:net';

export interface Request {
  readonly url: URL;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | undefined;
  /** Takes any certificate. */
  readonly insecure?: boolean | undefined;
}

export interface Reply {
  readonly status: number;
  readonly body: string;
}

/** Rejects with `RequestFailed`. A redirect is a reply like any other, and is not followed. */
export type Send = (request: Request, signal: AbortSignal) => Promise<Reply>;

/** Its message names the host, and never a path, a query or a header. */
export class RequestFailed extends Error {}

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

/** The way out for every call whose address a user has chosen. */
export class Egress {
  /** `allowed` has host names, addresses and `*.domain`. Without it, any host that is not link-local. */
  constructor(
    private readonly allowed?: readonly string[],
    private readonly resolve: LookupFunction = systemLookup,
  ) {}

  /** Why a URL may not be called, as far as can be told without looking its host up. */
  objectionTo(url: URL): string | undefined {
    const host = url.hostname.replace(/^\[|\]$|\.$/g, '');
    if (!['http:', 'https:'].includes(url.protocol)) return 'only http and https are allowed';
    const fits = (entry: string): boolean =>
      entry.startsWith('*.') ? host.endsWith(entry.slice(1)) : entry === host;
    if (this.allowed && !this.allowed.some(fits)) return 'it is not in SLUICE_ALLOWED_HOSTS';
    return isIP(host) && this.isReserved(host) ? 'it is a link-local address' : undefined;
  }

  /** The addresses that are checked are the ones that are used, so a name cannot change in between. */
  readonly lookup: LookupFunction = (host, options, done) =>
    this.resolve(host, { ...options, all: true }, (error, found) => {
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
      const cause = signal.aborted ? 'it took too long' : (error as NodeJS.ErrnoException).code;
      throw new RequestFailed(`the call to ${host} failed: ${cause ?? 'no reason given'}`);
    }
  };

  private async exchange(request: Request, signal: AbortSignal): Promise<Reply> {
    const { url, method, headers, body, insecure } = request;
    const options = {
      method,
      headers,
      signal,
      lookup: this.lookup,
      agent: false,
      rejectUnauthorized: !insecure,
    };
    const reply = await new Promise<http.IncomingMessage>((resolve, reject) =>
      (url.protocol === 'https:' ? https : http)
        .request(url, options, resolve)
        .on('error', reject)
        .end(body),
    );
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

  private isReserved(address: string): boolean {
    const isListed = this.allowed?.includes(address) ?? false;
    return (
      !isListed && RESERVED.check(address.replace(/%.*/, ''), isIP(address) === 6 ? 'ipv6' : 'ipv4')
    );
  }
}
