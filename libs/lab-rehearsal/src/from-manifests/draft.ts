import type { RolloutSpec } from '@sluice/domain';
import type { KindName } from '@sluice/kubernetes';
import { mergePatch, type RolloutObject } from '@sluice/lab-world';
import type { ClusterObject } from '../scenario/load';
import type { Neighbours } from './neighbours';
import type { Kind, Shape } from './shapes';

type ClusterKind = Kind & KindName;

/** The namespace that one Rollout is rehearsed in, while it is being put together. */
export class Draft {
  /** What the manifests lack, in words. */
  readonly madeUp: string[] = [];
  /** Where the rehearsal departs from them. */
  readonly changed: string[] = [];
  /** What would break the Rollout under any controller. */
  readonly faults: string[] = [];
  /** The routes that have lost a rule, which `changed` has explained. */
  readonly pruned = new Set<object>();
  readonly name: string;
  private readonly chosen = new Map<string, ClusterObject>();

  constructor(
    public rollout: RolloutObject,
    /** The Rollout as it is written, with its defaults. */
    readonly spec: RolloutSpec,
    readonly namespace: string,
    readonly given: Neighbours,
  ) {
    this.name = rollout.metadata.name;
  }

  get objects(): ClusterObject[] {
    return [...this.chosen.values()];
  }

  all<K extends ClusterKind>(kind: K): Shape<K>[] {
    return this.objects.filter((object) => object.kind === kind) as unknown as Shape<K>[];
  }

  get<K extends ClusterKind>(kind: K, name: string): Shape<K> | undefined {
    return this.chosen.get(`${kind} ${name}`) as Shape<K> | undefined;
  }

  /** Puts an object into the namespace. It can still be edited. */
  add<K extends ClusterKind>(kind: K, object: Shape<K>): Shape<K> {
    this.chosen.set(
      `${kind} ${object.metadata.name}`,
      Object.assign(object as ClusterObject, { kind }),
    );
    return object;
  }

  /** Adds the manifests' object of this name, if they have one. */
  take<K extends ClusterKind>(kind: K, name: string): Shape<K> | undefined {
    const object = this.get(kind, name) ?? this.given.find(kind, name);
    return object && this.add(kind, object);
  }

  makeUp<K extends ClusterKind>(kind: K, object: Shape<K>, why: string): Shape<K> {
    this.madeUp.push(`${kind} ${object.metadata.name}, ${why}`);
    return this.add(kind, object);
  }

  patchSpec(spec: object, note?: string): void {
    this.rollout = mergePatch(this.rollout, { spec });
    if (note) this.changed.push(note);
  }
}
