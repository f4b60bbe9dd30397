import { Inject } from '@nestjs/common';
import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { type Filed } from '@sluice/analysis';
import { decide, type RolloutId, type TemplateRef } from '@sluice/domain';
import { analysesOf, describeTemplate, type ManifestTemplate } from '@sluice/manifest';
import { InvalidAnalysis } from '@sluice/metric-providers';
import { RolloutRepository, Unavailable } from '@sluice/saga';
import { Access, EVERYWHERE } from '../access/access';
import { originOf, type Caller } from '../caller';
import { ClusterAdapters } from '../clusters';
import { Invalid, InvalidManifests } from '../errors';
import { CallerCommand } from '../messages';
import { CommandService } from '../rollouts/command.service';
import type { Executed } from '../rollouts/execute-command';
import { type TrainExecuted } from '../trains/execute-train-command';
import { TrainService } from '../trains/train.service';
import { ManifestReader } from './manifest-reader';
import type { Read } from './manifest-tasks';
import type { Fault, Manifests, Submitted } from './read-rollouts';

export interface Applied {
  /** A refusal is the last one: the rollouts after it were not tried. */
  readonly rollouts: readonly (Executed & { readonly id: RolloutId })[];
  readonly templates: readonly (Filed & TemplateRef & { readonly namespace: string })[];
  readonly trains: readonly (TrainExecuted & { readonly name: string })[];
  readonly warnings: readonly string[];
}

export class ApplyManifests extends CallerCommand<Manifests, Applied> {}

@CommandHandler(ApplyManifests)
export class ApplyManifestsHandler implements ICommandHandler<ApplyManifests> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(ClusterAdapters) private readonly adapters: ClusterAdapters,
    @Inject(ManifestReader) private readonly manifests: ManifestReader,
    @Inject(CommandService) private readonly commands: CommandService,
    @Inject(TrainService) private readonly trains: TrainService,
  ) {}

  async execute({ input: request, caller }: ApplyManifests): Promise<Applied> {
    const read = await this.readAs(caller, request);
    const { ifVersion } = caller;
    if (ifVersion !== undefined && read.rollouts.length !== 1)
      throw new Invalid('a version can be required only of one Rollout');
    const whole = this.commands.idempotencyOf(caller, request);
    const parts = [];
    // One at a time, or a large apply would fill the database's pool ahead of an abort.
    for (const [index, rollout] of read.rollouts.entries()) {
      const idempotency = whole?.part(index);
      const earlier = await idempotency?.recall();
      const isRefused = earlier
        ? earlier.outcome.result === 'refused'
        : await this.refuses(rollout, ifVersion);
      parts.push({ ...rollout, index, idempotency, earlier, isRefused });
    }
    await this.checkTrains(caller, request, read);
    const unchecked = await this.checkWiring(
      caller,
      request,
      parts.filter(({ earlier }) => !earlier),
      read.templates,
    );

    // A repeat must not bring back a template that has been changed since.
    const templates = [];
    for (const template of parts.some(({ isRefused, earlier }) => isRefused || earlier)
      ? []
      : read.templates) {
      const { namespace, name, clusterScope } = template;
      const filed = await this.adapters
        .of(request.cluster)
        .templates.file(namespace, template, originOf(caller));
      templates.push({ namespace, name, clusterScope, ...filed });
    }

    // One that will be refused goes first, so that the refusal is recorded and nothing else is.
    const ordered = parts.toSorted((a, b) => Number(b.isRefused) - Number(a.isRefused));
    const rollouts = [];
    for (const { id, spec, idempotency } of ordered) {
      const executed = await this.commands.execute(
        id,
        { type: 'apply', spec },
        caller,
        idempotency,
      );
      rollouts.push({ id, ...executed });
      if (executed.outcome.result === 'refused') break;
    }
    const trains = [];
    const isWhole = rollouts.every(({ outcome }) => outcome.result !== 'refused');
    for (const [index, train] of (isWhole ? read.trains : []).entries()) {
      const idempotency = whole?.part(read.rollouts.length + index);
      trains.push({ name: train.name, ...(await this.trains.apply(train, caller, idempotency)) });
    }
    return { rollouts, templates, trains, warnings: [...read.warnings, ...unchecked] };
  }

  private async checkTrains(caller: Caller, request: Manifests, read: Read): Promise<void> {
    const faults: Fault[] = [];
    for (const [index, train] of read.trains.entries()) {
      const found = await this.trains.faultsOf(train, read.rollouts, caller);
      faults.push(...found.map((fault) => ({ ...fault, index, isTrain: true })));
    }
    if (faults.length === 0) return;
    const findings = await this.manifests.run(caller.principal.name, 'locate', { request, faults });
    throw new InvalidManifests('a train could not run', findings);
  }

  /** A pod template, or a template's Job, can run anything, so these are for admins. */
  private async readAs(caller: Caller, request: Manifests): Promise<Read> {
    const { principal } = caller;
    const { cluster } = request;
    // Reading is costly, so it is not done for someone who can apply nothing anywhere.
    if (!principal.grants.some(({ role }) => role === 'admin')) {
      this.access.require(caller, 'administer', {
        cluster,
        namespace: request.namespace ?? 'default',
      });
    }
    const read = await this.manifests.run(principal.name, 'read', request);
    if ('why' in read) throw new InvalidManifests(read.why, read.findings);
    const places = [
      ...read.rollouts.map(({ id }) => id.namespace),
      ...read.templates.map(({ clusterScope, namespace }) =>
        clusterScope ? EVERYWHERE : namespace,
      ),
    ];
    for (const namespace of places)
      this.access.require(caller, 'administer', { cluster, namespace });
    return read;
  }

  private async refuses({ id, spec }: Submitted, ifVersion: number | undefined): Promise<boolean> {
    const { state, now } = await this.repository.load(id);
    return (
      decide(state, { type: 'apply', spec }, { id, now, ifVersion }).outcome.result === 'refused'
    );
  }

  /** Rejects what the cluster shows to be wrong. What it cannot show is only a warning. */
  private async checkWiring(
    caller: Caller,
    request: Manifests,
    rollouts: readonly (Submitted & { index: number })[],
    templates: readonly (ManifestTemplate & { namespace: string })[],
  ): Promise<readonly string[]> {
    const { saga, templates: library } = this.adapters.of(request.cluster);
    const faults: Fault[] = [];
    const warnings: string[] = [];
    try {
      for (const { index, ...rollout } of rollouts) {
        const wiring = await saga.checkWiring(rollout.id, rollout.spec);
        const analyses = await this.checkAnalyses(caller, rollout, templates);
        for (const message of [...wiring, ...analyses]) {
          faults.push({ index, path: ['spec', 'strategy'], message });
        }
      }
      for (const template of templates) {
        if (!(await library.isInCluster(template.namespace, template))) continue;
        warnings.push(
          `warning: the cluster has ${describeTemplate(template)} too, and that one is used`,
        );
      }
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      warnings.push(`warning: Services and routers were not checked: ${error.message}`);
    }
    if (faults.length > 0)
      throw new InvalidManifests(
        'the cluster lacks what the manifests need',
        await this.manifests.run(caller.principal.name, 'locate', { request, faults }),
      );
    return warnings;
  }

  private async checkAnalyses(
    { principal }: Caller,
    { id, spec }: Submitted,
    pending: readonly ManifestTemplate[],
  ): Promise<readonly string[]> {
    const { templates } = this.adapters.of(id.cluster);
    const faults = new Set<string>();
    for (const { analysis, endless } of analysesOf(spec)) {
      try {
        const specs = await templates.gather(id.namespace, analysis.templates, pending);
        const use = { analysis, specs, endless };
        const fault = await this.manifests.run(principal.name, 'faultOf', use);
        if (fault) faults.add(fault);
      } catch (error) {
        if (!(error instanceof InvalidAnalysis)) throw error;
        faults.add(error.message);
      }
    }
    return [...faults];
  }
}
