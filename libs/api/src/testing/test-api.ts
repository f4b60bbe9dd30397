import type { INestApplication } from '@nestjs/common';
import { Egress, TemplateLibrary } from '@sluice/analysis';
import {
  Access,
  ApplicationModule,
  manifestReaderIn,
  Oidc,
  RecordKeeper,
  SignIn,
  TokenStore,
  type OidcIssuer,
  type Ports,
} from '@sluice/application';
import { AuditTrail } from '@sluice/audit';
import { SluiceClient, type Grant } from '@sluice/client';
import type { RolloutEvent, RolloutId } from '@sluice/domain';
import {
  Database,
  PostgresDocuments,
  PostgresEventLog,
  PostgresReconcileSchedule,
  PostgresRecordCheck,
} from '@sluice/event-store';
import { connectKubernetes, RecordConfigMap } from '@sluice/kubernetes';
import { startLocalPostgres } from '@sluice/local-postgres';
import { RolloutRepository } from '@sluice/saga';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { ApiModule } from '../api-module';
import { Door } from '../door';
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
  readonly issuers?: readonly OidcIssuer[];
  readonly requestsPerSecond?: number;
  /** Of the record. By default no cluster is configured. */
  readonly configMap?: RecordConfigMap;
}

export interface Replica {
  readonly app: INestApplication;
  readonly url: string;
  readonly ports: Ports;
}

/** For tests: the API on a real Postgres, with no cluster and no worker. */
export class TestApi {
  checkWiring: Ports['saga']['checkWiring'] = async () => [];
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
    issuers = [],
    requestsPerSecond = 1e6,
    configMap = new RecordConfigMap(connectKubernetes(devNull), { namespace: 'no', name: 'no' }),
  }: ReplicaOptions = {}): Promise<Replica> {
    const { log, schedule, database } = this;
    const tokens = new TokenStore(log);
    const ports: Ports = {
      log,
      schedule,
      tokens,
      repository: new RolloutRepository(log),
      access: new Access(namespaces),
      templates: new TemplateLibrary(
        { get: async () => undefined },
        log,
        new PostgresDocuments(database),
      ),
      manifests: manifestReaderIn(this.dist),
      audit: new AuditTrail(database, log),
      record: new RecordKeeper({
        log,
        tokens,
        configMap,
        check: new PostgresRecordCheck(database),
        pace: { moveEveryMs: 0, writeEveryMs: 0 },
      }),
      handover: { adopt: async () => false, disown: async () => false },
      saga: { checkWiring: (id, spec) => this.checkWiring(id, spec) },
      wake: () => undefined,
      hurry: () => undefined,
    };
    const door = new Door({
      requestsPerSecond,
      dist: this.dist,
      signIn: new SignIn(ports, new Oidc(issuers, new Egress().send, 0), ADMIN_TOKEN),
      webhookSecrets: Object.fromEntries(WEBHOOK_TYPES.map((type) => [type, WEBHOOK_SECRET])),
    });
    const root = { ...ApiModule.behind(door), imports: [ApplicationModule.on(ports)] };
    const app = await createHttpServer(root, door, { ...console, log: () => undefined });
    serveOpenApi(app, ApiModule);
    await app.listen(0, '127.0.0.1');
    this.apps.push(app);
    return { app, ports, url: await app.getUrl() };
  }

  client(token = ADMIN_TOKEN, server = this.url): SluiceClient {
    return new SluiceClient({ server, token, source: 'cli' });
  }

  async token(...grants: Grant[]): Promise<string> {
    return (await this.client().issueToken({ name: 'test', grants })).secret;
  }

  /** A rollout named shop, as a worker would leave it after its first release. */
  async serving(namespace: string, text = SHOP): Promise<RolloutId> {
    const id = { namespace, name: 'shop' };
    await this.client().apply({ namespace, manifests: [{ file: 'shop.yaml', text }] });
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
