// The npm packages for this variable know no address ranges, which a cluster's NO_PROXY is full of.
import { BlockList, isIP } from 'node:net';
import { domainToASCII } from 'node:url';

const ALWAYS = 'localhost,127.0.0.0/8,::1';

/** Whether a URL goes past the proxy, by Go's reading of NO_PROXY. An entry of no known form is skipped. */
export function isExempt(url: URL, noProxy: string): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  return `${ALWAYS},${noProxy}`.split(',').some((text) => {
    const entry = text.trim();
    const [, name = entry, wanted = port] =
      /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
    return entry === '*' || (wanted === port && (isIP(host) ? isInRange : isInDomain)(host, name));
  });
}

function isInRange(address: string, range: string): boolean {
  const [, base = '', length] = /^([^/%]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const bits = isIP(base) === 6 ? 128 : 32;
  if (!isIP(base) || Number(length) > bits) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(length ?? bits), familyOf(base));
  return list.check(address, familyOf(address));
}

/** A leading dot leaves out the domain itself. */
function isInDomain(host: string, entry: string): boolean {
  const [, dot, name = ''] = /^(\*?\.)?(.*)$/.exec(entry) ?? [];
  const domain = domainToASCII(name);
  return domain !== '' && (host.endsWith(`.${domain}`) || (!dot && host === domain));
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}
