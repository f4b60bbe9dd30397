// A checkpoint is an annotation on the stable revision's ReplicaSet. That takes no permission and no
// read beyond those of a pass, and it lasts exactly as long as the pods that it is about.
import { isForExperiment } from './experiments';
import {
  type Checkpoint,
  DEFAULT_CLUSTER,
  type Hash,
  mapRecord,
  type RolloutId,
} from '@sluice/domain';
import { type CheckpointView, Denied, NamedOtherwise } from '@sluice/saga';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { KubeClient } from '../client';
import type { KubeObject, Workload } from '../objects';
import { ROLLOUT_LABEL } from '../selectors';
import { refused } from '../writes';
import { declaredTemplate, hashOn } from './replica-sets';

export const CHECKPOINT = 'sluice/checkpoint';

/** The format, a serial number, the ReplicaSet that takes the next write, and gzipped JSON. */
const VALUE = /^1\.(\d{1,15})\.([\w-]*)\.([\w+/=]+)$/;
/** Kubernetes allows 256 KiB for all of an object's annotations. */
const MOST_BYTES = 192 * 1024;
const MOST_JSON_BYTES = 8 * 1024 * 1024;

interface Copy {
  readonly on: Hash;
  readonly serial: number;
  readonly next: Hash;
  readonly payload: string;
}

export function hasCheckpoint({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[CHECKPOINT] !== undefined;
}

/** It updates `replicaSets` with what it writes, so that later writes to them do not conflict. */
export class KubeCheckpoint implements CheckpointView {
  private copy: Copy | undefined;
  latest: Checkpoint | undefined;

  constructor(
    private readonly kube: KubeClient,
    private readonly id: RolloutId,
    private readonly replicaSets: Workload[],
  ) {
    this.copy = replicaSets.flatMap(copyOn).sort((a, b) => b.serial - a.serial)[0];
    this.latest = unlessNamedOtherwise(this.copy && decode(this.copy.payload, id), id);
  }

  get revision(): string | undefined {
    return this.copy?.payload;
  }

  get templates(): CheckpointView['templates'] {
    return Object.fromEntries(
      this.replicaSets.map((each) => [hashOn(each), declaredTemplate(each)]),
    );
  }

  isKeptOn(stable: Hash | undefined): boolean {
    const home = this.find(stable) && stable;
    return this.replicaSets
      .filter(hasCheckpoint)
      .every((each) => hashOn(each) === (home ?? this.copy?.on));
  }

  /**
   * Two writers must meet at the same object for one of them to conflict. So each copy names the
   * ReplicaSet of the next, and a move to another begins with a write to the present one.
   */
  async write(checkpoint: Checkpoint): Promise<void> {
    const present = this.find(this.copy?.next) ?? this.find(this.copy?.on);
    const home =
      this.find(checkpoint.rollout.stable) ??
      present ??
      this.replicaSets.find((each) => !isForExperiment(each));
    // With no ReplicaSet, nothing runs that a checkpoint could protect.
    if (!home) return;
    const [next, payload] = [hashOn(home), encode(checkpoint)];
    for (const target of new Set([present ?? home, home])) {
      const serial = (this.copy?.serial ?? 0) + 1;
      await this.annotate(target, `1.${serial}.${next}.${payload}`);
      this.copy = { on: hashOn(target), serial, next, payload };
      this.latest = checkpoint;
    }
    // An old copy would pass for the latest if that ReplicaSet were deleted.
    for (const other of this.replicaSets.filter(
      (each) => hasCheckpoint(each) && hashOn(each) !== next,
    ))
      await this.annotate(other, null);
  }

  private find(hash: Hash | undefined): Workload | undefined {
    return this.replicaSets.find((each) => hashOn(each) === hash);
  }

  private async annotate(replicaSet: Workload, value: string | null): Promise<void> {
    const { name, resourceVersion } = replicaSet.metadata;
    const labels = { [ROLLOUT_LABEL]: this.id.name };
    const metadata = { resourceVersion, labels, annotations: { [CHECKPOINT]: value } };
    const written = await this.kube
      .patch('ReplicaSet', this.id.namespace, name, { metadata })
      .catch(refused);
    this.replicaSets[this.replicaSets.indexOf(replicaSet)] = written;
  }
}

/** To take another name's checkpoint for none would be to write over it, and fight for the workload. */
function unlessNamedOtherwise(
  found: Checkpoint | undefined,
  id: RolloutId,
): Checkpoint | undefined {
  if (!found || found.rollout.id.cluster === id.cluster) return found;
  if (found.rollout.standing === 'removed') return undefined;
  const { cluster = DEFAULT_CLUSTER } = found.rollout.id;
  throw new NamedOtherwise(
    `its checkpoint says that it is run as part of the cluster ${cluster}, and not ${id.cluster ?? DEFAULT_CLUSTER}: disown or remove it there, or if nothing runs it any more, take the annotation ${CHECKPOINT} off its ReplicaSets`,
  );
}

function copyOn(replicaSet: Workload): readonly Copy[] {
  const [, serial, next = '', payload] =
    VALUE.exec(replicaSet.metadata.annotations?.[CHECKPOINT] ?? '') ?? [];
  return payload ? [{ on: hashOn(replicaSet), serial: Number(serial), next, payload }] : [];
}

function encode(checkpoint: Checkpoint): string {
  const pack = (value: Checkpoint): string => gzipSync(JSON.stringify(value)).toString('base64');
  const whole = pack(checkpoint);
  if (whole.length <= MOST_BYTES) return whole;
  // A pod template can be that large. Its ReplicaSet has it too, for as long as there is one.
  const { rollout } = checkpoint;
  const revisions = mapRecord(rollout.revisions, ({ template, ...revision }) => revision);
  const lean = pack({ ...checkpoint, rollout: { ...rollout, revisions } });
  if (lean.length <= MOST_BYTES) return lean;
  throw new Denied(
    `its checkpoint takes ${lean.length} bytes, and an annotation has room for ${MOST_BYTES}`,
  );
}

/** Each round of a pass reads the checkpoint, and most find the one that the round before did. */
let lastUnpacked: { readonly payload: string; readonly checkpoint: Checkpoint } | undefined;

function unpack(payload: string): Checkpoint {
  if (lastUnpacked?.payload !== payload) {
    const json = gunzipSync(Buffer.from(payload, 'base64'), { maxOutputLength: MOST_JSON_BYTES });
    lastUnpacked = { payload, checkpoint: JSON.parse(json.toString()) as Checkpoint };
  }
  return lastUnpacked.checkpoint;
}

/** gzip's checksum finds an edit by hand. One that is damaged, or copied from another rollout, counts as none. */
function decode(payload: string, { namespace, name }: RolloutId): Checkpoint | undefined {
  try {
    const checkpoint = unpack(payload);
    const { id } = checkpoint.rollout;
    return id.namespace === namespace && id.name === name ? checkpoint : undefined;
  } catch {
    return undefined;
  }
}
