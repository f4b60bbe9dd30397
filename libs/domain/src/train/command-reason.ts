import type { Stop } from '../events/train';
import type { RolloutId } from '../events/values';
import type { RunCommand } from '../rollout/commands';
import { formatNamespace } from '../rollout/rollout-id';

/** The reason that a member's history gives for a run's command. */
export function reasonFor(
  { train, run, action }: RunCommand,
  member: RolloutId,
  stop?: Stop,
): string {
  const name = `run ${run} of the train ${train}`;
  if (!stop) return name;
  return `${name} ${action === 'rollBack' ? 'is rolling back' : 'has stopped'}, as ${causeOf(stop, member)}`;
}

/** Whoever reads that history may have no role outside its namespace. */
function causeOf({ cause, reason, member }: Stop, asked: RolloutId): string {
  if (cause === 'superseded') return 'a newer run has superseded it';
  const isElsewhere = member && formatNamespace(member) !== formatNamespace(asked);
  return isElsewhere ? 'a member in another namespace has failed' : reason;
}
