import { ApiError, ServerUnreachable, SluiceClient } from '@sluice/client';
import type { RolloutId, RolloutStatus } from '@sluice/domain';
import { formatFinding } from '@sluice/manifest';
import type { Controller, Direction } from '../scenario/stage';
import type { Happening } from '../stand-ins/world';
import type { JsonObject } from '../support/json';
import type { LabDatabase } from './databases';
import { ADMIN_TOKEN, SluiceServer, type ServerSettings } from './sluice-server';

/** Sluice on the real stage: its own processes and database, handled through the REST API. */
export class SluiceController implements Controller {
  /** The process that commands go to. */
  server: SluiceServer;
  private readonly started: SluiceServer[] = [];
  private applied: RolloutId | undefined;

  constructor(
    readonly settings: ServerSettings,
    readonly postgres: LabDatabase,
  ) {
    this.server = this.startServer();
  }

  get id(): RolloutId {
    if (!this.applied) throw new Error('no Rollout has been applied yet');
    return this.applied;
  }

  /** One more process on the same database. It ends with the stage. */
  startServer(changes: Partial<ServerSettings> = {}): SluiceServer {
    const server = new SluiceServer({ ...this.settings, ...changes });
    this.started.push(server);
    return server;
  }

  async client(): Promise<SluiceClient> {
    return new SluiceClient({ server: await this.server.url, token: ADMIN_TOKEN });
  }

  async apply(rollout: JsonObject): Promise<void> {
    const manifests = [{ file: 'rollout.json', text: JSON.stringify(rollout) }];
    try {
      const [reply] = (await (await this.client()).apply({ manifests })).rollouts;
      this.applied ??= reply && { namespace: reply.namespace, name: reply.name };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.problem.code === 'conflict') return;
      const findings = (error.problem.findings ?? []).map(formatFinding);
      throw new Error([error.message, ...findings].join('\n'), { cause: error });
    }
  }

  async direct(direction: Direction): Promise<void> {
    try {
      await send(await this.client(), this.id, direction);
    } catch (error) {
      const refused =
        error instanceof ApiError && ['conflict', 'invalid'].includes(error.problem.code);
      if (!refused) throw error;
    }
  }

  async status(): Promise<RolloutStatus | undefined> {
    try {
      return await (await this.client()).status(this.id);
    } catch (error) {
      const unavailable = error instanceof ApiError && error.problem.code === 'unavailable';
      if (unavailable || error instanceof ServerUnreachable) return undefined;
      throw error;
    }
  }

  async crash(): Promise<void> {
    await this.server.stop('SIGKILL');
    this.server = this.startServer();
    await this.server.url;
  }

  setDatabase(state: 'up' | 'down'): Promise<void> {
    return state === 'up' ? this.postgres.start() : this.postgres.stop();
  }

  async history(id?: RolloutId): Promise<readonly Happening[]> {
    const happenings: Happening[] = [];
    try {
      for await (const entry of (await this.client()).history(id ?? this.id)) {
        const { at, step, compensation, summary } = entry;
        const line = step ? `${step}${compensation ? ' (compensation)' : ''}: ${summary}` : summary;
        happenings.push({ at: Date.parse(at), describe: () => line });
      }
    } catch (error) {
      const why = `no history: ${String(error)}\n${this.server.logTail()}`;
      happenings.push({ at: Date.now(), describe: () => why });
    }
    return happenings;
  }

  async stop(): Promise<void> {
    await Promise.all(this.started.map((server) => server.stop()));
    await this.postgres.stop();
  }
}

function send(client: SluiceClient, id: RolloutId, direction: Direction): Promise<unknown> {
  switch (direction.type) {
    case 'setImage': {
      const { container, image } = direction;
      return client.command(id, 'set-image', { container, image });
    }
    case 'scale':
      return client.command(id, 'scale', { replicas: direction.replicas });
    case 'promoteFull':
      return client.command(id, 'promote', { full: true });
    case 'undo':
      return client.command(id, 'undo', { toRevision: direction.toRevision });
    case 'restart':
      return client.command(id, 'restart', { delayMs: direction.delayMs });
    default:
      return client.command(id, direction.type, {});
  }
}
