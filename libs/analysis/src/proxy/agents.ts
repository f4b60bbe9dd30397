import { Agent, type AgentConnectOpts } from 'agent-base';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import http from 'node:http';
import https from 'node:https';
import { isIPv6, type Socket } from 'node:net';
import { ProxyFailed, type Proxies, type ProxyServer } from './proxies';

/** The timeout ends a tunnel that the proxy never opens, which the SDK's own signal cannot reach. */
const SDK_POOL = { keepAlive: true, timeout: 30_000 };

/** What an AWS client takes as its `requestHandler`. */
export interface SdkAgents {
  readonly httpAgent: http.Agent;
  readonly httpsAgent: http.Agent;
}

/** As in Go, https goes through a tunnel, and plain http is handed to the proxy. */
export function agentThrough(
  { origin, authorization }: ProxyServer,
  protocol: string,
  options: http.AgentOptions & { readonly signal?: AbortSignal },
): http.Agent {
  const headers = authorization ? { 'Proxy-Authorization': authorization } : {};
  return protocol === 'https:'
    ? new Tunnel(origin, { ...options, headers: { ...headers, 'User-Agent': 'sluice' } })
    : new HttpProxyAgent(origin, { ...options, headers });
}

/** Undefined with no proxy, which leaves the SDK its own agents. */
export function sdkAgents(proxies: Proxies): SdkAgents | undefined {
  if (!proxies.areSet) return undefined;
  return {
    httpAgent: new ChoosingAgent(proxies, 'http:', new http.Agent(SDK_POOL)),
    httpsAgent: new ChoosingAgent(proxies, 'https:', new https.Agent(SDK_POOL)),
  };
}

/** The library would pass a proxy's refusal off as the host's own reply. */
class Tunnel extends HttpsProxyAgent<string> {
  override async connect(request: http.ClientRequest, options: AgentConnectOpts): Promise<Socket> {
    let status = 0;
    request.once('proxyConnect', (reply: { statusCode: number }) => (status = reply.statusCode));
    const socket = await super.connect(request, options);
    if (status !== 200) throw new ProxyFailed(`the proxy answered ${status}`);
    return socket;
  }
}

/** Chooses for each request, because a client also calls STS, and NO_PROXY may list only one of them. */
class ChoosingAgent extends Agent {
  private proxied?: http.Agent;

  constructor(
    private readonly proxies: Proxies,
    protocol: string,
    private readonly direct: http.Agent,
  ) {
    super(SDK_POOL);
    this.protocol = protocol;
  }

  connect(_request: http.ClientRequest, { host = '', port }: AgentConnectOpts): http.Agent {
    const url = new URL(`${this.protocol}//${isIPv6(host) ? `[${host}]` : host}:${port}`);
    const proxy = this.proxies.for(url);
    return proxy ? (this.proxied ??= agentThrough(proxy, this.protocol, SDK_POOL)) : this.direct;
  }
}
