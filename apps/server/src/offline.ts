// `sluice abort --offline` and `sluice scale --offline`: a worker's offline pass, run by a person.
import {
  dueInMs,
  formatRolloutId,
  isBackOnStable,
  statusOf,
  type OfflineCommand,
  type Outcome,
  type RolloutId,
} from '@sluice/domain';
import { connectKubernetes, KubeCluster } from '@sluice/kubernetes';
import { connectElbv2, KubeRouting } from '@sluice/routers';
import { commandOffline, LocalCache, OfflinePass, Unavailable, type Analyst } from '@sluice/saga';
import { setTimeout as sleep } from 'node:timers/promises';
import { awsOptionsOf } from './clusters/aws-role';
import { kubeSourceOf } from './clusters/connect';
import { readConfig } from './config-file';
import { outboundOf } from './outbound';

export interface OfflineRequest {
  readonly id: RolloutId;
  /** In place of the cluster's own credentials. */
  readonly kubeconfig?: string | undefined;
  readonly command: Exclude<OfflineCommand, { type: 'readObject' }>;
  readonly timeoutMs: number;
  /** Told of the command's outcome, and then of each new wait. */
  onProgress(line: string): void;
}

const POLL_MS = 1000;

const noAnalysis = (): never => {
  throw new Error('an offline pass has begun an analysis');
};
const ANALYST: Analyst = { define: noAnalysis, faultIn: noAnalysis, measure: noAnalysis };

/** Records a command on a rollout's checkpoint, and resolves once its moves are written. */
export async function runOffline(env: NodeJS.ProcessEnv, request: OfflineRequest): Promise<void> {
  const { id, command, timeoutMs, onProgress } = request;
  // If the credentials lead to another cluster, its checkpoint has another name and is refused.
  const listed = id.cluster
    ? readConfig(env).clusters.find(({ name }) => name === id.cluster)
    : undefined;
  const aws = awsOptionsOf(listed ?? { aws: {} }, outboundOf(env).aws);
  const source = request.kubeconfig ?? (listed ? kubeSourceOf(listed, aws) : env.KUBECONFIG);
  const kube = connectKubernetes(source, { cluster: id.cluster });
  const cluster = new KubeCluster(kube);
  const client = connectElbv2(aws);
  const routing = new KubeRouting(kube, {
    client,
    cache: new LocalCache(() => cluster.now()),
    sleep,
  });
  const pass = new OfflinePass({ cluster, routing, analyst: ANALYST }, id);

  const { result, message } = taken(id, await commandOffline({ cluster }, id, async () => command));
  if (result === 'accepted' || command.type === 'scale') onProgress(message);
  const deadline = performance.now() + timeoutMs;
  for (let shown = ''; ;) {
    const outcome = await pass.run().catch((error: unknown) => {
      if (error instanceof Unavailable)
        return { kind: 'unreachable', reason: error.message } as const;
      throw error;
    });
    if (outcome.kind === 'absent') throw new Error('its checkpoint has been removed');
    let [waiting, pauseMs] = [outcome.kind === 'unreachable' ? outcome.reason : shown, POLL_MS];
    if (outcome.kind === 'planned') {
      const { state, seen, work, now, refusal } = outcome;
      const isDone =
        work.effects.length === 0 && (command.type === 'scale' || isBackOnStable(state, seen, now));
      const stable = statusOf(state, undefined, now).revisions.find(
        ({ role }) => role === 'stable',
      );
      if (isDone && command.type === 'abort' && result === 'unchanged' && !state.aborted)
        throw new Error(
          `${message}, and ${stable?.images[0]} is stable; undo goes back from that, and needs the database`,
        );
      if (isDone && command.type === 'abort')
        onProgress(
          `all traffic is routed to ${stable?.images[0]}; no pod is removed until Sluice has its database`,
        );
      if (isDone) return;
      const [wait] = work.waits;
      waiting = refusal ?? (wait ? `${wait.activity}: ${wait.reason}` : shown);
      pauseMs = Math.min(POLL_MS, dueInMs(work, seen, now, now));
    }
    if (waiting !== shown) onProgress((shown = waiting));
    if (performance.now() > deadline)
      throw new Error(
        `it is recorded and not finished (${shown}); a worker goes on with it, and so does this command if you run it again`,
      );
    await sleep(pauseMs);
  }
}

function taken(id: RolloutId, outcome: Outcome | undefined): Outcome {
  if (!outcome)
    throw new Error(
      `no ReplicaSet has a checkpoint of ${formatRolloutId(id)}: check the name, -n and the kubeconfig's context`,
    );
  if (outcome.result === 'refused') throw new Error(outcome.message);
  return outcome;
}
