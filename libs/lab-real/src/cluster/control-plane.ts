import { connectKubernetes, type KindName, type KubeClient } from '@sluice/kubernetes';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CONTROL_PLANE, findBinaries, type BinariesOptions } from './binaries';
import {
  CUSTOM_KINDS,
  definitionOf,
  listPathOf,
  shippedDefinitions,
  type Definition,
} from './crds';
import { flags, freePort, LabProcess, makeTempFolder } from './processes';

/** A real etcd, API server and controller manager on loopback. Nothing schedules or runs pods. */
export interface ControlPlane {
  /** The API server's URL. */
  readonly server: string;
  /** The path of an administrator's kubeconfig. */
  readonly kubeconfig: string;
  /** The path of another, whose context has this namespace. */
  kubeconfigFor(namespace: string): string;
  /** The path of one that signs in with a user's token. */
  kubeconfigAs(user: string, token: string): string;
  /** What RBAC has denied a user so far, in the API server's words. */
  denialsOf(user: string): readonly string[];
  readonly kube: KubeClient;
  /** Kills the API server, and resolves when a new one is ready at the same address. */
  restartApiServer(): Promise<void>;
  /** The two halves of that, for an outage that lasts. */
  stopApiServer(): Promise<void>;
  startApiServer(): Promise<void>;
  installKinds(kinds: readonly KindName[]): Promise<void>;
  define(definitions: readonly Definition[]): Promise<void>;
  /** A GET, or a POST of `body`, to a path that `KubeClient` has no call for. Resolves to the reply. */
  call(path: string, body?: object): Promise<string>;
  /** The API server's own certificate, with its issuer. It is good for any loopback port. */
  loopbackTls(): { readonly cert: string; readonly key: string };
  /** A folder with those two as tls.crt and tls.key, as a mounted Secret has them. */
  loopbackTlsFolder(): string;
  stop(): Promise<void>;
}

export interface ControlPlaneOptions extends BinariesOptions {
  /** The routers' kinds to install at the start. Default: all. */
  readonly kinds?: readonly KindName[];
}

type Program = (typeof CONTROL_PLANE.programs)[number];

const CONTROLLERS =
  'replicaset,endpoint,endpointslice,garbagecollector,namespace,deployment,job,disruption,resourcequota,horizontalpodautoscaling';
const ATTEMPTS = 3;
const DENIAL = /RBAC: no rules authorize user "([^"]+)" with groups \[.*?\] to (.*)/;

/** Rejects with `BinariesUnavailable` if this machine cannot run one. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const binaries = await findBinaries(CONTROL_PLANE, options);
  for (let attempt = 1; ; attempt++) {
    const plane = new LocalControlPlane(binaries, await freePort(), await freePort());
    try {
      await plane.start(options.kinds ?? CUSTOM_KINDS);
      return plane;
    } catch (error) {
      await plane.stop();
      const lostPort = error instanceof Error && error.message.includes('address already in use');
      if (!lostPort || attempt === ATTEMPTS) throw error;
    }
  }
}

class LocalControlPlane implements ControlPlane {
  private readonly folder = makeTempFolder('sluice-cluster');
  private readonly token = randomBytes(24).toString('hex');
  private readonly running = new Map<Program, LabProcess>();
  private readonly denials: { user: string; what: string }[] = [];
  private readonly certificate = this.file('certs/apiserver.crt');
  private readonly etcd: string;
  readonly server: string;
  readonly kubeconfig = this.file('kubeconfig');
  readonly kube = connectKubernetes(this.kubeconfig, { fieldManager: 'lab' });

  constructor(
    private readonly binaries: Readonly<Record<Program, string>>,
    private readonly apiPort: number,
    etcdPort: number,
  ) {
    this.server = `https://127.0.0.1:${apiPort}`;
    this.etcd = `http://127.0.0.1:${etcdPort}`;
  }

  async start(kinds: readonly KindName[]): Promise<void> {
    this.writeCredentials();
    await this.startEtcd();
    await this.startApiServer();
    // Before the controllers, because the garbage collector looks for new kinds only now and then.
    await this.define([...shippedDefinitions(), ...kinds.map(definitionOf)]);
    await this.startControllers();
  }

  async restartApiServer(): Promise<void> {
    await this.stopApiServer();
    await this.startApiServer();
  }

  async stopApiServer(): Promise<void> {
    await this.running.get('kube-apiserver')?.stop();
  }

  installKinds(kinds: readonly KindName[]): Promise<void> {
    return this.define(kinds.map(definitionOf));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.running.values()].map((each) => each.stop()));
    this.folder.remove();
  }

  async define(definitions: readonly Definition[]): Promise<void> {
    const path = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
    await Promise.all(definitions.map((definition) => this.call(path, definition)));
    await this.running.get('kube-apiserver')?.ready(() => this.serves(definitions.map(listPathOf)));
  }

  kubeconfigFor(namespace: string): string {
    return this.writeKubeconfig(this.file(`kubeconfig-${namespace}`), this.token, namespace);
  }

  kubeconfigAs(user: string, token: string): string {
    // A colon would divide KUBECONFIG into two paths.
    return this.writeKubeconfig(this.file(`user-${user.replaceAll(':', '-')}`), token);
  }

  denialsOf(user: string): readonly string[] {
    return this.denials.filter((denial) => denial.user === user).map(({ what }) => what);
  }

  private writeCredentials(): void {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(this.file('accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(this.file('tokens.csv'), `${this.token},admin,admin,system:masters\n`);
    this.writeKubeconfig(this.kubeconfig, this.token);
  }

  private writeKubeconfig(path: string, token: string, namespace?: string): string {
    const cluster = { server: this.server, 'certificate-authority': this.certificate };
    const kubeconfig = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'lab', cluster }],
      users: [{ name: 'lab', user: { token } }],
      contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab', namespace } }],
      'current-context': 'lab',
    };
    writeFileSync(path, JSON.stringify(kubeconfig, null, 2), { mode: 0o600 });
    return path;
  }

  private async startEtcd(): Promise<void> {
    const peer = `http://127.0.0.1:${await freePort()}`;
    const etcd = this.run('etcd', {
      'data-dir': this.file('etcd'),
      'listen-client-urls': this.etcd,
      'advertise-client-urls': this.etcd,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
      // The data is thrown away, and a lone member need not wait long to elect itself.
      'unsafe-no-fsync': true,
      'heartbeat-interval': 20,
      'election-timeout': 200,
    });
    await etcd.ready(async () => {
      const reply = await fetch(`${this.etcd}/health`, { signal: AbortSignal.timeout(5000) });
      return (await reply.text()).includes('"true"');
    });
  }

  async startApiServer(): Promise<void> {
    const apiServer = this.run('kube-apiserver', {
      'etcd-servers': this.etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': this.apiPort,
      'cert-dir': this.file('certs'),
      'token-auth-file': this.file('tokens.csv'),
      'authorization-mode': 'RBAC',
      // Logs each denial, and nothing else.
      vmodule: 'rbac=5',
      'service-account-key-file': this.file('accounts.key'),
      'service-account-signing-key-file': this.file('accounts.key'),
      'service-account-issuer': this.server,
      // These addresses are only names: nothing connects to them.
      'service-cluster-ip-range': '10.96.0.0/16',
      'endpoint-reconciler-type': 'none',
      'disable-admission-plugins': 'ServiceAccount',
    });
    await apiServer.ready(() => this.serves(['/readyz', '/api/v1/namespaces/default']));
    // Only from here on: until it has read the roles, it denies everything.
    apiServer.onErrorLine((line) => {
      const [, user, what] = DENIAL.exec(line) ?? [];
      if (user && what) this.denials.push({ user, what });
    });
  }

  /** The controllers are ready when they have seen a ReplicaSet. */
  private async startControllers(): Promise<void> {
    const manager = this.run('kube-controller-manager', {
      kubeconfig: this.kubeconfig,
      controllers: CONTROLLERS,
      'leader-elect': false,
      'secure-port': 0,
      'horizontal-pod-autoscaler-sync-period': '1s',
      'kube-api-qps': 500,
      'kube-api-burst': 1000,
    });
    const [namespace, name] = ['default', 'first'];
    const labels = { name };
    const template = { metadata: { labels }, spec: { containers: [{ name, image: name }] } };
    await this.kube.create('ReplicaSet', {
      metadata: { namespace, name },
      spec: { replicas: 0, selector: { matchLabels: labels }, template },
    });
    await manager.ready(async () => {
      const seen = await this.kube.get('ReplicaSet', namespace, name);
      return seen?.status?.observedGeneration !== undefined;
    });
    await this.kube.delete('ReplicaSet', namespace, name);
  }

  private run(program: Program, args: Parameters<typeof flags>[0]): LabProcess {
    // None of the user's environment, whose proxies or ETCD_ settings would lead off loopback.
    const env = process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64' } : {};
    const child = new LabProcess(program, this.binaries[program], flags(args), { env });
    this.running.set(program, child);
    return child;
  }

  private async serves(paths: readonly string[]): Promise<boolean> {
    const replies = await Promise.allSettled(paths.map((path) => this.call(path)));
    return replies.every(({ status }) => status === 'fulfilled');
  }

  loopbackTls(): { cert: string; key: string } {
    const key = readFileSync(this.file('certs/apiserver.key'), 'utf8');
    return { cert: readFileSync(this.certificate, 'utf8'), key };
  }

  loopbackTlsFolder(): string {
    const { cert, key } = this.loopbackTls();
    const folder = mkdtempSync(this.file('tls-'));
    writeFileSync(join(folder, 'tls.crt'), cert);
    writeFileSync(join(folder, 'tls.key'), key);
    return folder;
  }

  async call(path: string, body?: object): Promise<string> {
    const sent = request(this.server + path, {
      method: body ? 'POST' : 'GET',
      ca: readFileSync(this.certificate),
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' },
      signal: AbortSignal.timeout(30_000),
    });
    const [reply] = (await once(sent.end(body && JSON.stringify(body)), 'response')) as [
      IncomingMessage,
    ];
    // From here on, a failure shows in the reply.
    sent.on('error', () => undefined);
    const answer = await text(reply);
    if ((reply.statusCode ?? 0) >= 300) throw new Error(`${path}: ${answer}`);
    return answer;
  }

  private file(name: string): string {
    return join(this.folder.path, name);
  }
}
