import { ApiError, ServerUnreachable, type SluiceClient } from '@sluice/client';
import { inCluster, type RolloutId, type RolloutStatus } from '@sluice/domain';
import type { RolloutHandle, OperatorCommand } from '@sluice/lab-rehearsal';
import type { JsonObject } from '@sluice/lab-world';
import { formatFinding } from '@sluice/manifest';

/** One rollout, handled through Sluice's REST API. */
export class ApiHandle implements RolloutHandle {
  private applied: RolloutId | undefined;

  constructor(
    readonly client: () => Promise<SluiceClient>,
    private readonly cluster?: string,
  ) {}

  get id(): RolloutId {
    if (!this.applied) throw new Error('no Rollout has been applied yet');
    return this.applied;
  }

  async apply(rollout: JsonObject): Promise<void> {
    const manifests = [{ file: 'rollout.json', text: JSON.stringify(rollout) }];
    try {
      const [reply] = (await (await this.client()).apply({ manifests, cluster: this.cluster }))
        .rollouts;
      this.applied ??= reply && {
        ...inCluster(reply.cluster),
        namespace: reply.namespace,
        name: reply.name,
      };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.problem.code === 'conflict') return;
      const findings = (error.problem.findings ?? []).map(formatFinding);
      throw new Error([error.message, ...findings].join('\n'), { cause: error });
    }
  }

  async direct(command: OperatorCommand): Promise<void> {
    await this.directApi(this.id, command);
  }

  async directApi(id: RolloutId, command: OperatorCommand): Promise<void> {
    try {
      await send(await this.client(), id, command);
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
      const unavailable =
        error instanceof ApiError && ['unavailable', 'not-found'].includes(error.problem.code);
      if (unavailable || error instanceof ServerUnreachable) return undefined;
      throw error;
    }
  }
}

function send(client: SluiceClient, id: RolloutId, command: OperatorCommand): Promise<unknown> {
  switch (command.type) {
    case 'setImage': {
      const { container, image } = command;
      return client.command(id, 'set-image', { container, image });
    }
    case 'scale':
      return client.command(id, 'scale', { replicas: command.replicas });
    case 'promoteFull':
      return client.command(id, 'promote', { full: true });
    case 'undo':
    case 'rollback':
      return client.command(id, command.type, { toRevision: command.toRevision });
    case 'restart':
      return client.command(id, 'restart', { delayMs: command.delayMs });
    default:
      return client.command(id, command.type, {});
  }
}
