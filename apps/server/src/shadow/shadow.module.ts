import {
  Inject,
  Module,
  type BeforeApplicationShutdown,
  type DynamicModule,
  type OnModuleInit,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { CommandBus } from '@nestjs/cqrs';
import { Conflict, IssueToken, RecordDenial, RevokeToken } from '@sluice/application';
import { Database, PostgresSharedCache } from '@sluice/event-store';
import { runShadow, ShadowStore } from '@sluice/shadow';
import { type ConnectedCluster, ConnectedClusters } from '../clusters/connect';
import { Outage } from '../logging';
import { pause } from '../pause';
import type { Settings } from '../settings';

const SETTINGS = Symbol('settings');
/** A list of what is allowed, so that a command which is added later is refused. */
const ALLOWED = [IssueToken, RevokeToken, RecordDenial];

/** In the place of the worker: it watches Argo's releases, and refuses every command for a rollout. */
@Module({})
export class ShadowModule implements OnModuleInit, BeforeApplicationShutdown {
  private readonly stopping = new AbortController();
  private running: Promise<unknown> | undefined;

  static forRoot(settings: Settings): DynamicModule {
    return { module: ShadowModule, providers: [{ provide: SETTINGS, useValue: settings }] };
  }

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(CommandBus) private readonly commands: CommandBus,
    @Inject(ConnectedClusters) private readonly clusters: ConnectedClusters,
    @Inject(Database) private readonly database: Database,
    @Inject(ShadowStore) private readonly store: ShadowStore,
    @Inject(Outage) private readonly outage: Outage,
  ) {}

  onModuleInit(): void {
    // The bus publishes each command before its handler runs, whichever way it has come in.
    this.commands.publisher = { publish: refuseUnlessAllowed };
    this.host.listen$.subscribe(() => {
      this.running = Promise.all(this.clusters.all.map((cluster) => this.run(cluster)));
    });
  }

  /** The last findings are saved before the database is closed. */
  async beforeApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private run({ name, kube, elbv2, namespaces }: ConnectedCluster): Promise<void> {
    const { settings, database, store, outage } = this;
    const options = {
      kube,
      elbv2: { ...elbv2, cache: new PostgresSharedCache(database) },
      clock: { now: Date.now, sleep: pause },
      instance: settings.SLUICE_INSTANCE_ID,
      namespaces,
      store: store.of(name),
      onTrouble: (error: unknown) => outage.note(error),
      onSaved: () => outage.clear(),
    };
    return runShadow(options, this.stopping.signal);
  }
}

function refuseUnlessAllowed(command: object): void {
  if (ALLOWED.some((kind) => command instanceof kind)) return;
  throw new Conflict(
    'this server is in shadow mode, and only watches: give the command to Argo Rollouts, or to a Sluice that runs without --shadow',
  );
}
