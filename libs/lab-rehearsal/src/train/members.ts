// A judge watches one rollout in one namespace, so each member of a train is moved to a namespace of its own.
import { formatRolloutId, parseRolloutId, type RolloutId } from '@sluice/domain';
import { mergePatch, type JsonObject, type RolloutObject } from '@sluice/lab-world';
import { GATES } from '@sluice/manifest';
import { parse } from 'yaml';

export interface Member {
  /** As the train names it. */
  readonly name: string;
  readonly stage: string;
  /** Where the lab runs it. */
  readonly id: RolloutId;
}

interface WrittenGate {
  readonly after?: string;
}

interface WrittenStage {
  readonly rollouts: readonly string[];
  readonly gates?: readonly WrittenGate[];
}

/** Leaves room for a number within the 63 characters of a namespace. */
const STEM = 58;

export function placeMembers(
  stages: readonly { name: string; rollouts: readonly RolloutId[] }[],
): Member[] {
  return stages
    .flatMap(({ name: stage, rollouts }) => rollouts.map((id) => ({ stage, id })))
    .map(({ stage, id }, index) => ({
      name: formatRolloutId(id),
      stage,
      id: { ...id, namespace: `${id.namespace.slice(0, STEM)}-${index + 1}` },
    }));
}

/** `selector` is a member, a stage or `*`. */
export function selected<Each extends Member>(members: readonly Each[], selector: string): Each[] {
  return members.filter(({ name, stage }) => [name, stage, '*'].includes(selector));
}

/** Sluice's words, with each member under the name that the train gives it. */
export function inTrainsWords(members: readonly Member[], text: string): string {
  return members.reduce((all, { id, name }) => all.replaceAll(formatRolloutId(id), name), text);
}

/** A valid Train, naming its members where the lab runs them. Throws if it names another rollout. */
export function movedTrain(members: readonly Member[], train: JsonObject): JsonObject {
  const stages = (train['spec'] as { stages: readonly WrittenStage[] }).stages.map((stage) => ({
    ...stage,
    rollouts: stage.rollouts.map((name) => moved(members, name)),
    gates: movedGates(stage.gates ?? [], (after) => moved(members, after)),
  }));
  return mergePatch(train, { spec: { stages } });
}

/** The same for the gates in a member's own Rollout, where `*` stands for its namespace or name. */
export function movedRollout(
  members: readonly Member[],
  own: RolloutId,
  rollout: RolloutObject,
): RolloutObject {
  const { annotations } = rollout.metadata as { annotations?: Record<string, string> };
  const written = parse(annotations?.[GATES] ?? '') as readonly WrittenGate[] | null;
  if (!written) return rollout;
  const gates = movedGates(written, (after) =>
    moved(members, after.replace('*/', `${own.namespace}/`).replace('/*', `/${own.name}`)),
  );
  return mergePatch(rollout, { metadata: { annotations: { [GATES]: JSON.stringify(gates) } } });
}

function movedGates(gates: readonly WrittenGate[], move: (after: string) => string): WrittenGate[] {
  return gates.map((gate) => (gate.after ? { ...gate, after: move(gate.after) } : gate));
}

function moved(members: readonly Member[], written: string): string {
  const [member] = selected(members, formatRolloutId(parseRolloutId(written)));
  if (!member)
    throw new Error(`a gate waits for ${written}, but the lab runs only the train's members`);
  return formatRolloutId(member.id);
}
