import { SluiceClient } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import { connectKubernetes } from '@sluice/kubernetes';
import {
  directOffline,
  historyLine,
  type Controller,
  type DatabaseChange,
  type OfflineOperatorCommand,
} from '@sluice/lab-rehearsal';
import type { TranscriptEntry } from '@sluice/lab-world';
import { ApiHandle } from './api-handle';
import type { LabDatabase } from './databases';
import { ADMIN_TOKEN, SluiceServer, type ServerSettings } from './sluice-server';

/** Sluice on the real stage: its own processes and database, handled through the REST API. */
export class SluiceController extends ApiHandle implements Controller {
  /** The process that commands go to. */
  server: SluiceServer;
  private readonly started: SluiceServer[] = [];

  constructor(
    readonly settings: ServerSettings,
    readonly postgres: LabDatabase,
  ) {
    super(async () => new SluiceClient({ server: await this.server.url, token: ADMIN_TOKEN }));
    this.server = this.startServer();
  }

  /** One more process on the same database. It ends with the stage. */
  startServer(changes: Partial<ServerSettings> = {}): SluiceServer {
    const server = new SluiceServer({ ...this.settings, ...changes });
    this.started.push(server);
    return server;
  }

  async crash(): Promise<void> {
    await this.server.stop('SIGKILL');
    this.server = this.startServer();
    await this.server.url;
  }

  async setDatabase(change: DatabaseChange): Promise<void> {
    const { postgres } = this;
    if (change === 'up') return postgres.start();
    if (change === 'down') return postgres.stop();
    if (change === 'backup') return postgres.backUp();
    await this.server.stop('SIGKILL');
    await (change === 'restore' ? postgres.restore() : postgres.wipe());
    await this.crash();
  }

  directOffline(command: OfflineOperatorCommand): Promise<unknown> {
    return directOffline(connectKubernetes(this.settings.KUBECONFIG), this.id, command);
  }

  async history(id?: RolloutId): Promise<readonly TranscriptEntry[]> {
    const entries: TranscriptEntry[] = [];
    try {
      for await (const entry of (await this.client()).history(id ?? this.id)) {
        entries.push({ at: Date.parse(entry.at), describe: () => historyLine(entry) });
      }
    } catch (error) {
      const why = `no history: ${String(error)}\n${this.server.logTail()}`;
      entries.push({ at: Date.now(), describe: () => why });
    }
    return entries;
  }

  async stop(): Promise<void> {
    await Promise.all(this.started.map((server) => server.stop()));
    await this.postgres.stop();
  }
}
