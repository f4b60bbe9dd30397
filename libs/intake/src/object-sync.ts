import { executeCommand } from '@sluice/application';
import { EventDescriber } from '@sluice/audit';
import {
  currentReport,
  editsFor,
  formatRolloutId,
  isSuperseded,
  needsAdoption,
  type ObjectEdits,
  type ObjectReading,
  type Report,
  type Rollout,
  type RolloutStatus,
  same,
  statusOf,
} from '@sluice/domain';
import {
  CorruptStream,
  type EventLog,
  type Origin,
  type ReconcileSchedule,
} from '@sluice/event-store';
import { KubeError, replacing, whyDisowned, type KubeClient } from '@sluice/kubernetes';
import type { Recovery, RolloutRepository } from '@sluice/saga';
import type { ReleaseMirror } from './analysis-objects/release-mirror';
import { runPointers } from './analysis-objects/run-pointers';
import { editMark } from './edit-mark';
import { findRunning } from './found';
import { kubeEventsFor } from './kube-events';
import { faultStatus, objectStatus, WORKLOAD_GENERATION } from './object-status';
import { placeholderFor } from './placeholder';
import { idOf, keyOf, readingOf, readMark, type RolloutObject, statusIn } from './rollout-object';
import { labelSurplus } from './surplus-pods';

export interface SyncPorts {
  readonly kube: KubeClient;
  readonly log: EventLog;
  readonly schedule: ReconcileSchedule;
  readonly repository: RolloutRepository;
  readonly recovery: Pick<Recovery, 'catchUp'>;
  readonly mirror: Pick<ReleaseMirror, 'show' | 'nameOf'>;
  wake(stream: string): void;
}

/** One version of an object, and what it says. */
export interface ObjectVersion {
  readonly object: RolloutObject;
  readonly reading: ObjectReading;
}

/** Carries one version of an object into the log, and the log back onto it. */
export class ObjectSync {
  private readonly describer: EventDescriber;

  constructor(private readonly ports: SyncPorts) {
    this.describer = new EventDescriber(ports.log);
  }

  /** What is read into a log that is behind would be decided against the wrong release. */
  catchUp(object: RolloutObject): Promise<void> {
    return this.ports.recovery.catchUp(idOf(this.ports.kube, object));
  }

  async take({ object, reading }: ObjectVersion, previous?: RolloutObject): Promise<void> {
    const { repository, wake } = this.ports;
    const id = idOf(this.ports.kube, object);
    const before = await repository.load(id);
    let { state } = before;
    if (isSuperseded(state, reading)) return this.takeIfRewound(object, state);
    if (needsAdoption(state, reading)) {
      await this.catchUp(object);
      ({ state } = await repository.load(id));
    }
    const adoption = needsAdoption(state, reading)
      ? await this.adoptionOf(object, reading, state)
      : {};
    if (!adoption) return;
    const wasOwner = state?.owner?.uid === reading.uid;
    const command = { type: 'readObject', object: { ...reading, ...adoption, wasOwner } } as const;
    const executed = await executeCommand(repository, id, command, originOf(object, previous));
    if (executed.version > before.version) wake(formatRolloutId(id));
  }

  /** A version below the log's is late, unless the API server has no later one: etcd has been restored. */
  private async takeIfRewound(late: RolloutObject, state: Rollout | undefined): Promise<void> {
    const { namespace, name } = keyOf(late);
    const object = await this.ports.kube.get('Rollout', namespace, name);
    const reading = object && readingOf(object);
    if (reading && isSuperseded(state, reading))
      await this.take({ object, reading: { ...reading, isRewound: true } });
  }

  private async adoptionOf(
    object: RolloutObject,
    reading: ObjectReading,
    logged: Rollout | undefined,
  ): Promise<Pick<ObjectReading, 'found' | 'placeholder'> | undefined> {
    const { kube } = this.ports;
    const { namespace, name } = keyOf(object);
    // A watch may tell late of an object that has been disowned since.
    if (whyDisowned(await kube.get('Rollout', namespace, name), reading)) return undefined;
    const { spec } = reading;
    if (!('invalid' in spec)) return { found: await findRunning(kube, object, spec, logged) };
    const placeholder = placeholderFor(object);
    const workload = { kind: 'unknown', selector: placeholder.selector } as const;
    return { placeholder, found: await findRunning(kube, object, { ...spec, workload }, logged) };
  }

  /**
   * Makes one write, if one is called for, and resolves to the object after it. The write is
   * conditional on the version that has been taken, so it can bury no edit and no patch.
   */
  async publish({ object, reading }: ObjectVersion): Promise<RolloutObject | undefined> {
    const { repository, schedule, mirror } = this.ports;
    const id = idOf(this.ports.kube, object);
    // The report first: it must never be newer than the state that it is read against.
    const report = ((await schedule.report(formatRolloutId(id))) ?? undefined) as
      Report | undefined;
    const [loaded] = await repository.loadMany([id]);
    if (!loaded || loaded instanceof CorruptStream)
      return this.writeStatus(
        object,
        faultStatus(object, `${loaded?.message}`, await repository.now()),
      );
    const { state, now } = loaded;
    const { spec } = reading;
    // The status is the other installation's to write, until that is known not to exist.
    if (state?.claim) return undefined;
    if (state?.owner?.uid !== reading.uid || state.config.isPlaceholder) {
      if (!('invalid' in spec)) return undefined;
      return this.writeStatus(object, faultStatus(object, spec.invalid, now));
    }
    const edits = 'invalid' in spec ? {} : editsFor(state, spec);
    if (Object.keys(edits).length > 0) return this.writeSpec(object, edits, state.version);
    const annotated = await this.noteWorkload(object, state, report);
    if (annotated) return annotated;
    if (mirror.show(state, now)) return undefined;
    const pointers = runPointers(state, object.status, (run) => mirror.nameOf(id, run));
    const current = statusOf(state, report, now);
    if (!currentReport(state, report) && comesToAStop(object, state, current)) return undefined;
    const counted = await labelSurplus(this.ports.kube, state, current);
    const status = objectStatus(object, state, current, now, counted, pointers);
    const written = await this.writeStatus(object, status);
    if (written) await this.announce(object, state.version, state.owner.since);
    return written;
  }

  /** Argo CD takes a Rollout for up to date only while this annotation and the status agree. */
  private async noteWorkload(
    object: RolloutObject,
    { config }: Rollout,
    report: Report | undefined,
  ): Promise<RolloutObject | undefined> {
    const { namespace = '', name, resourceVersion, annotations } = object.metadata;
    const noted = annotations?.[WORKLOAD_GENERATION];
    const generation = config.workloadRef && (report?.workloadGeneration?.toString() ?? noted);
    if (generation === noted) return undefined;
    const metadata = {
      resourceVersion,
      annotations: { [WORKLOAD_GENERATION]: generation ?? null },
    };
    return this.ports.kube.patch('Rollout', namespace, name, { metadata });
  }

  private writeSpec(
    object: RolloutObject,
    edits: ObjectEdits,
    version: number,
  ): Promise<RolloutObject> {
    const { namespace = '', name, resourceVersion } = object.metadata;
    const { template, restartAt, ...others } = edits;
    return this.ports.kube.patch('Rollout', namespace, name, {
      metadata: { resourceVersion, annotations: editMark(object, edits, version) },
      spec: {
        ...others,
        ...(template && { template: replacing(object.spec?.template, template) }),
        ...(restartAt && { restartAt: new Date(restartAt).toISOString() }),
      },
    });
  }

  private async writeStatus(
    object: RolloutObject,
    status: object,
  ): Promise<RolloutObject | undefined> {
    if (same(object.status, status)) return undefined;
    const { namespace = '', name, resourceVersion } = object.metadata;
    const patch = { metadata: { resourceVersion }, status: replacing(object.status, status) };
    const written = await this.ports.kube.patch('Rollout', namespace, name, patch, 'status');
    return written.metadata.resourceVersion === resourceVersion ? undefined : written;
  }

  /** Kubernetes Events are a courtesy: one that cannot be made is not tried again. */
  private async announce(object: RolloutObject, version: number, since: number): Promise<void> {
    const told = Math.max(since, readMark(statusIn(object).currentStepHash)?.version ?? 0);
    if (told >= version) return;
    const { events } = await this.ports.log.read(
      formatRolloutId(idOf(this.ports.kube, object)),
      told,
    );
    for (const stored of events.filter((each) => each.version <= version)) {
      const change = await this.describer.follow(stored);
      for (const body of change ? kubeEventsFor(object, stored, change) : []) {
        await this.ports.kube.create('Event', body).catch((error: unknown) => {
          if (!(error instanceof KubeError)) throw error;
        });
      }
    }
  }
}

/** A script that waits for a pause or an abort then looks at other objects, so a pass has to write those first. */
function comesToAStop(
  object: RolloutObject,
  { aborted }: Rollout,
  { phase }: RolloutStatus,
): boolean {
  const before = statusIn(object);
  return aborted ? !before['abortedAt'] : phase === 'Paused' && before.phase !== 'Paused';
}

/**
 * Kubernetes keeps no user's name on an object. It names the program that has made a change, and only
 * if that has set a field, so it is told only where one entry differs from the version before.
 */
function originOf({ metadata }: RolloutObject, previous: RolloutObject | undefined): Origin {
  const before = previous?.metadata.managedFields ?? [];
  const writers = (metadata.managedFields ?? []).filter(
    (entry) => !before.some((old) => old.manager === entry.manager && old.time === entry.time),
  );
  const [writer] = writers.length === 1 ? writers : [];
  return { actor: writer ? `kubernetes:${writer.manager}` : 'kubernetes', source: 'object' };
}
