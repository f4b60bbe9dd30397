import type { TemplateLibrary } from '@sluice/analysis';
import {
  formatRolloutId,
  isService,
  layoutOf,
  OTHER_INSTALLATION,
  statusOf,
  wiringOf,
  type Observation,
  type Rollout,
} from '@sluice/domain';
import { unavailable, type KubeClient } from '@sluice/kubernetes';
import { analysesOf, checkAgainst, checkAssumptions, checkProbe } from '@sluice/manifest';
import type { Problem } from '@sluice/manifest-core';
import { InvalidAnalysis } from '@sluice/metric-providers';
import { adapterOf, RouteNeighbours } from '@sluice/routers';
import { Unavailable, type Saga } from '@sluice/saga';
import { failure, ok, warning, type Finding } from './findings';

/** What the rollouts that have been checked need of AWS. */
export interface AwsNeeds {
  elbv2: boolean;
  cloudWatch: boolean;
  /** The rollout of each target group, by ARN. */
  readonly groups: Map<string, string>;
}

/** Looks at rollouts as a pass and `lint` would. */
export class RolloutChecker {
  readonly needs: AwsNeeds = { elbv2: false, cloudWatch: false, groups: new Map() };

  constructor(
    private readonly core: { saga: Saga; kube: KubeClient; templates: TemplateLibrary },
  ) {}

  /** What can be told with no cluster. */
  checkLog(state: Rollout): readonly Finding[] {
    const { revisions, requested = '', config } = state;
    const wiring = wiringOf(state);
    this.needs.elbv2 ||=
      wiring.kind === 'routed' && wiring.routers.some((router) => adapterOf(router).needsElbv2);
    const findings = advice(
      state,
      checkAssumptions(revisions[requested]?.template, config.settings),
    );
    const invalid = state.owner?.lastSynced?.invalid;
    if (invalid) findings.push(failure(invalid, 'correct the Rollout object'));
    if (state.claim === 'refused')
      findings.push(failure(OTHER_INSTALLATION, 'stop one of the two'));
    if (state.standing === 'awaitingRecovery' && !invalid) {
      const message = 'it is held as it was found, since the cluster was ahead of the log';
      findings.push(warning(message, 'apply its current manifest'));
    }
    return findings;
  }

  async checkCluster(state: Rollout, now: number): Promise<readonly Finding[]> {
    // Its wiring is not known.
    if (state.config.isPlaceholder) return [];
    try {
      const seen = await this.core.saga.observe(state);
      const findings = [
        ...seen.problems.map((problem) =>
          failure(problem, "restore that object with kubectl, or correct the Rollout's strategy"),
        ),
        ...(seen.refusal ? [failure(seen.refusal, 'mend that, edit the step, or abort')] : []),
        ...checkDrift(state, seen),
        ...(await this.checkServingPort(state)),
        ...(await this.checkBindings(state, seen)),
        ...(await this.checkAnalyses(state)),
      ];
      const isSound = findings.every(({ result }) => result !== 'failure');
      return isSound ? [ok(describeWiring(state, now)), ...findings] : findings;
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      return [failure(error.message, "mend Sluice's access to the cluster, and run this again")];
    }
  }

  private async checkServingPort(state: Rollout): Promise<readonly Finding[]> {
    const { id, revisions, requested = '', config } = state;
    const services = await this.core.kube.list('Service', id.namespace).catch(unavailable);
    const specs = services.map(({ spec }) => spec);
    return advice(state, checkProbe(revisions[requested]?.template, config.settings, specs));
  }

  private async checkBindings(state: Rollout, seen: Observation): Promise<readonly Finding[]> {
    const balanced = layoutOf(wiringOf(state))
      .members.map(({ backend }) => backend)
      .filter((backend) => isService(backend) && seen.balanced.includes(backend));
    if (balanced.length === 0) return [];
    this.needs.elbv2 = true;
    const { id, intent } = state;
    const all = await new RouteNeighbours(this.core.kube)
      .bindings(id.namespace, balanced)
      .catch(unavailable);
    const bindings = all.filter(({ spec }) => balanced.includes(spec.serviceRef.name));
    for (const { spec } of bindings)
      this.needs.groups.set(spec.targetGroupARN, formatRolloutId(id));
    // The controller makes them once a route names the Services, which Sluice's first write does.
    if (!intent.traffic) return [];
    return balanced
      .filter((service) => !bindings.some(({ spec }) => spec.serviceRef.name === service))
      .map((service) =>
        failure(
          `Service ${service} has no TargetGroupBinding`,
          "see that the AWS Load Balancer Controller runs and serves the route; the route's events say why not",
        ),
      );
  }

  private async checkAnalyses({ id, config }: Rollout): Promise<readonly Finding[]> {
    const faults = new Set<string>();
    for (const { analysis, endless } of analysesOf(config)) {
      try {
        const specs = await this.core.templates.gather(id.namespace, analysis.templates);
        const metrics = specs.flatMap(({ metrics = [] }) => metrics);
        this.needs.cloudWatch ||= metrics.some(({ provider }) => provider.cloudWatch);
        checkAgainst(analysis, specs, endless);
      } catch (error) {
        if (!(error instanceof InvalidAnalysis)) throw error;
        faults.add(error.message);
      }
    }
    return [...faults].map((fault) =>
      failure(fault, "apply the template, or correct it or the Rollout's analysis"),
    );
  }
}

function advice({ config: { workloadRef } }: Rollout, problems: readonly Problem[]): Finding[] {
  const owner = workloadRef ? `the Rollout or its ${workloadRef.source}` : 'the Rollout';
  return problems.map(({ field, message }) =>
    warning(message, `set ${field} in ${owner}, and apply it`),
  );
}

/** Until a shift has been written, its route is expected to differ. So is one that was written offline. */
function checkDrift({ intent }: Rollout, { routes }: Observation): readonly Finding[] {
  if (!intent.traffic || intent.traffic.stage.name === 'intended') return [];
  return routes
    .filter(({ matches, epoch }) => !matches && epoch <= intent.epoch)
    .map(({ name }) =>
      warning(
        `${name} has been changed by someone else, and a worker will change it back`,
        'stop whatever writes its weights; to move traffic off a canary, abort it, with --offline if need be',
      ),
    );
}

/** With the server down, this is where an operator learns which side to send traffic to. */
function describeWiring(state: Rollout, now: number): string {
  const stable = statusOf(state, undefined, now).revisions.find(({ role }) => role === 'stable');
  if (!stable) return 'wired; no revision is stable yet';
  const homes = Object.entries(state.intent.selections)
    .filter(([, { selects }]) => selects !== 'all' && selects.join() === stable.hash)
    .map(([backend]) => backend);
  const where = homes.length > 0 ? `, behind ${homes.join(' and ')}` : '';
  return `wired; ${stable.images[0]} is stable, with hash ${stable.hash}${where}`;
}
