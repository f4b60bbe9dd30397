import { unescape } from 'node:querystring';
import { isExempt } from './no-proxy';

export interface ProxyServer {
  /** Without its credentials, so that no library can quote them. */
  readonly origin: string;
  readonly authorization?: string | undefined;
}

/** Its message repeats nothing of the proxy's URL, or of its reply. */
export class ProxyFailed extends Error {}

/** Chooses a URL's proxy from HTTPS_PROXY, HTTP_PROXY and NO_PROXY, as Go does. */
export class Proxies {
  /** Private at run time too, so that a log of this object shows no password. */
  readonly #env: NodeJS.ProcessEnv;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = env;
  }

  get areSet(): boolean {
    return Boolean(this.read('HTTPS_PROXY') || this.read('HTTP_PROXY'));
  }

  /** A bad value fails only the calls that need it, since it may be meant for other programs. */
  for(url: URL): ProxyServer | undefined {
    const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
    const text = this.read(name);
    if (!text || isExempt(url, this.read('NO_PROXY'))) return undefined;
    const proxy = parseProxy(text.includes('://') ? text : `http://${text}`);
    if (proxy) return proxy;
    throw new ProxyFailed(
      `${name} must be an http or https URL, with its password percent-encoded`,
    );
  }

  private read(name: string): string {
    return (this.#env[name] || this.#env[name.toLowerCase()] || '').trim();
  }
}

function parseProxy(text: string): ProxyServer | undefined {
  if (!/^https?:/i.test(text) || !URL.canParse(text)) return undefined;
  const { origin, username, password, pathname, search, hash } = new URL(text);
  // After a password with a slash in it, the user would be taken for the host.
  if ((pathname + search + hash).includes('@')) return undefined;
  if (!username && !password) return { origin };
  const credentials = Buffer.from(unescape(`${username}:${password}`));
  return { origin, authorization: `Basic ${credentials.toString('base64')}` };
}
