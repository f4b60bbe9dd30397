import type { INestApplication } from '@nestjs/common';
import { Egress, TemplateLibrary } from '@sluice/analysis';
import {
  Access,
  ApplicationModule,
  ClusterAdapters,
  Clusters,
  type Handover,
  type ListedCluster,
  ManifestReader,
  Oidc,
  type OidcIssuer,
  ReconcileTrigger,
  RecordKeeper,
  SignIn,
  TokenStore,
} from '@sluice/application';
import { AuditTrail } from '@sluice/audit';
import { SluiceClient, type Grant } from '@sluice/client';
import { DEFAULT_CLUSTER, inCluster, type RolloutEvent, type RolloutId } from '@sluice/domain';
import {
  Database,
  EventLog,
  PostgresDocuments,
  PostgresEventLog,
  PostgresReconcileSchedule,
  PostgresRecordCheck,
  PostgresSnapshots,
  ReconcileSchedule,
} from '@sluice/event-store';
import { connectKubernetes, RecordConfigMap } from '@sluice/kubernetes';
import { startLocalPostgres } from '@sluice/local-postgres';
import { RolloutRepository, RolloutSnapshots, type Saga } from '@sluice/saga';
import { ShadowStore } from '@sluice/shadow';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { ApiOptions } from '../api-options';
import { ApiModule } from '../api.module';
import { createHttpServer } from '../http-server';
import { serveOpenApi } from '../rest/openapi';
import { buildSubprocesses } from './build-subprocesses';

export const ADMIN_TOKEN = 'the-admin-token-of-these-tests-alone';
export const WEBHOOK_SECRET = 'shared secret';
export const [SHOP = ''] = readFileSync('scenarios/manifests/alb-ping-pong.yaml', 'utf8').split(
  '---',
);

const WEBHOOK_TYPES =
  'docker.io ghcr.io quay.io harbor acr aliyun-acr cloudevents ecr argocd'.split(' ');

export interface ReplicaOptions {
  readonly namespaces?: readonly string[];
  /** Beside the default one. */
  readonly clusters?: readonly ListedCluster[];
  readonly issuers?: readonly OidcIssuer[];
  readonly requestsPerSecond?: number;
  /** Of the record. By default no cluster is configured. */
  readonly configMap?: RecordConfigMap;
}

export interface Replica {
  readonly app: INestApplication;
  readonly url: string;
  readonly record: RecordKeeper;
}

/** For tests: the API on a real Postgres, with no cluster and no worker. */
export class TestApi {
  checkWiring: Saga['checkWiring'] = async () => [];
  readonly database: Database;
  readonly log: PostgresEventLog;
  readonly schedule: PostgresReconcileSchedule;
  url = '';
  private readonly apps: INestApplication[] = [];

  private constructor(
    readonly databaseUrl: string,
    private readonly dist: string,
    private readonly stopPostgres: () => Promise<void>,
  ) {
    this.database = new Database(databaseUrl);
    this.log = new PostgresEventLog(this.database);
    this.schedule = new PostgresReconcileSchedule(this.database);
  }

  /** `dump` is SQL that is run before the server first sees the database. */
  static async start(options: ReplicaOptions & { readonly dump?: string } = {}): Promise<TestApi> {
    const dataDir = mkdtempSync(join(tmpdir(), 'sluice-api-'));
    const postgres = await startLocalPostgres({ dataDir, engine: 'postgres' });
    if (options.dump) {
      const client = new pg.Client(postgres.url);
      await client.connect();
      await client.query(options.dump).finally(() => client.end());
    }
    const api = new TestApi(postgres.url, await buildSubprocesses(dataDir), () =>
      postgres.stop().then(() => rmSync(dataDir, { recursive: true })),
    );
    api.url = (await api.replica(options)).url;
    return api;
  }

  /** One more server on the same database. */
  async replica({
    namespaces,
    clusters: others = [],
    issuers = [],
    requestsPerSecond = 1e6,
    configMap = new RecordConfigMap(connectKubernetes(devNull), { namespace: 'no', name: 'no' }),
  }: ReplicaOptions = {}): Promise<Replica> {
    const { log, schedule, database, dist } = this;
    const tokens = new TokenStore(log);
    const check = new PostgresRecordCheck(database);
    const pace = { moveEveryMs: 0, writeEveryMs: 0 };
    const record = new RecordKeeper({ log, tokens, configMap, check, pace });
    const webhookSecrets = Object.fromEntries(WEBHOOK_TYPES.map((type) => [type, WEBHOOK_SECRET]));
    const no = async (): Promise<boolean> => false;
    const handover: Handover = {
      adopt: no,
      disown: no,
      toDeployment: no,
      review: async () => ({ differences: [], files: [], isTracked: false }),
      list: async () => [],
    };
    const checkWiring: Saga['checkWiring'] = (id, spec) => this.checkWiring(id, spec);
    const clusters = new Clusters([{ name: DEFAULT_CLUSTER, namespaces }, ...others]);
    const adapters: ClusterAdapters = {
      of(name) {
        const kube = { ...inCluster(clusters.require(name).name), get: async () => undefined };
        const templates = new TemplateLibrary(kube, log, new PostgresDocuments(database));
        return { handover, templates, saga: { checkWiring } };
      },
    };
    const providers = [
      { provide: EventLog, useValue: log },
      { provide: ReconcileSchedule, useValue: schedule },
      { provide: ClusterAdapters, useValue: adapters },
      { provide: ReconcileTrigger, useValue: { wake: no, hurry: no } },
      { provide: ApiOptions, useValue: { requestsPerSecond, webhookSecrets, dist } },
      ...[
        tokens,
        record,
        database,
        new RolloutRepository(log, undefined, undefined, [], this.snapshots()),
        clusters,
        new Access(clusters),
        new ManifestReader(dist),
        new AuditTrail(database, log),
        new ShadowStore(database),
        new SignIn(tokens, record, new Oidc(issuers, new Egress().send, 0), ADMIN_TOKEN),
      ].map((useValue) => ({ provide: useValue.constructor, useValue })),
    ];
    const root = {
      module: ApiModule,
      global: true,
      imports: [ApplicationModule],
      providers,
      exports: providers,
    };
    const app = await createHttpServer(root, { ...console, log: () => undefined });
    serveOpenApi(app, ApiModule);
    await app.listen(0, '127.0.0.1');
    this.apps.push(app);
    return { app, record, url: await app.getUrl() };
  }

  snapshots(code = 'test'): RolloutSnapshots {
    return new RolloutSnapshots(new PostgresSnapshots(this.database, code));
  }

  client(token = ADMIN_TOKEN, server = this.url): SluiceClient {
    return new SluiceClient({ server, token, source: 'cli' });
  }

  async token(...grants: Grant[]): Promise<string> {
    return (await this.client().issueToken({ name: 'test', grants })).secret;
  }

  /** A rollout named shop, as a worker would leave it after its first release. */
  async serving(namespace: string, text = SHOP, cluster?: string): Promise<RolloutId> {
    const id = { ...inCluster(cluster), namespace, name: 'shop' };
    await this.client().apply({ cluster, namespace, manifests: [{ file: 'shop.yaml', text }] });
    await this.advance(id, 'ReleaseStarted');
    await this.advance(id, 'ReleasePromoted');
    return id;
  }

  /** Records what a worker would. */
  async advance(id: RolloutId, type: 'ReleaseStarted' | 'ReleasePromoted'): Promise<void> {
    const { state } = await new RolloutRepository(this.log).load(id);
    const { release, waiting, config } = state ?? {};
    const revision = (release ?? waiting)?.revision ?? '';
    const event: RolloutEvent =
      type === 'ReleaseStarted'
        ? { type, revision, steps: config?.steps ?? [] }
        : { type, revision, home: 'a' };
    await this.record(id, event);
  }

  async record(id: RolloutId, event: RolloutEvent): Promise<void> {
    const repository = new RolloutRepository(this.log);
    await repository.append(id, await repository.load(id), [event], {
      actor: 'sluice',
      source: 'saga',
    });
  }

  async stop(): Promise<void> {
    await Promise.all(this.apps.map((app) => app.close()));
    await this.database.close();
    await this.stopPostgres();
  }
}
