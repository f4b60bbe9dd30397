// One rollout's gauges, under Argo's names and labels.
import {
  statusOf,
  tallyOf,
  verdictOn,
  type Report,
  type Rollout,
  type RolloutId,
  type RolloutStatus,
  type Run,
} from '@sluice/domain';
import { countsOf } from '@sluice/intake';
import { type Labels, labelsOf, sample } from './exposition';

export const GAUGES = {
  rollout_info: 'Always 1, with the strategy, the router and the phase.',
  rollout_info_replicas_available: 'Pods that are ready.',
  rollout_info_replicas_unavailable: 'Pods that exist and are not counted as available.',
  rollout_info_replicas_desired: 'Pods that the spec asks for.',
  rollout_info_replicas_updated: 'Pods of the revision that was last asked for.',
  rollout_phase: '1 for the phase that a rollout is in.',
  analysis_run_info: 'Always 1, with the phase.',
  analysis_run_phase: '1 for the phase that a run is in.',
  analysis_run_metric_type: "Always 1, with the metric's provider.",
  analysis_run_metric_phase: '1 for the phase that a metric of a run is in.',
  experiment_info: 'Always 1, with the phase.',
  experiment_phase: '1 for the phase that an experiment is in.',
};

export type Gauge = keyof typeof GAUGES;
export type Lines = Partial<Record<Gauge, string>>;
type Sample = readonly [Gauge, Labels, number];

const PHASES = ['Completed', 'Progressing', 'Paused', 'Timeout', 'Error', 'Abort'];
const RUN_PHASES = ['Pending', 'Error', 'Failed', 'Successful', 'Running', 'Inconclusive'];
/** Of several, Argo names the first here. It has no name for Sluice's other routers. */
const ROUTERS = { nginx: 'Nginx', istio: 'Istio', ambassador: 'Ambassador', alb: 'ALB' };

export function gaugesOf(state: Rollout, report: Report | undefined, now: number): Lines {
  const { id, release, requested, config } = state;
  const status = statusOf(state, report, now);
  const counts = countsOf(state, status, release?.revision ?? requested, undefined);
  const routers = config.wiring.kind === 'routed' ? config.wiring.routers : [];
  const [, router = ''] =
    Object.entries(ROUTERS).find(([kind]) => routers.some((each) => each.kind === kind)) ?? [];
  return linesOf([
    ...phaseSamples(id, status.strategy, router, phaseOf(state, status)),
    ['rollout_info_replicas_available', labelsOf(id), counts.availableReplicas],
    ['rollout_info_replicas_unavailable', labelsOf(id), counts.replicas - counts.availableReplicas],
    ['rollout_info_replicas_desired', labelsOf(id), state.replicas],
    ['rollout_info_replicas_updated', labelsOf(id), counts.updatedReplicas],
    ...Object.values(state.runs).flatMap((run) => runSamples(state, run)),
    ...experimentSamples(id, status),
  ]);
}

/** For a rollout whose stream is corrupt. Its pods are unknown, and a 0 would be a guess. */
export function gaugesOfUnreadable(id: RolloutId): Lines {
  return linesOf(phaseSamples(id, 'none', '', 'Error'));
}

function linesOf(samples: readonly Sample[]): Lines {
  const lines: Lines = {};
  for (const [gauge, labels, value] of samples)
    lines[gauge] = [lines[gauge], sample(gauge, labels, value)].join('');
  return lines;
}

function phaseOf({ owner, aborted, release }: Rollout, { phase }: RolloutStatus): string {
  if (owner?.lastSynced?.invalid) return 'InvalidSpec';
  if (aborted) return 'Abort';
  if (phase === 'Degraded') return release?.overdue ? 'Timeout' : 'Error';
  return phase === 'Healthy' ? 'Completed' : phase;
}

function oneOf(gauge: Gauge, labels: Labels, phases: readonly string[], now: string): Sample[] {
  return phases.map((phase) => [gauge, { ...labels, phase }, Number(phase === now)]);
}

function phaseSamples(id: RolloutId, strategy: string, router: string, phase: string): Sample[] {
  return [
    ['rollout_info', { ...labelsOf(id), strategy, traffic_router: router, phase }, 1],
    ...oneOf('rollout_phase', { ...labelsOf(id), strategy }, PHASES, phase),
  ];
}

function runSamples({ id, revisions }: Rollout, run: Run): Sample[] {
  // It begins as an AnalysisRun's name does, so that a pattern for those matches.
  const name = [id.name, run.revision, revisions[run.revision]?.number ?? 0, run.run].join('-');
  const labels = labelsOf({ ...id, name });
  const { verdict = 'Running' } = run.ended ?? {};
  // Argo too calls a run Successful that was ended before it had failed.
  const phase = verdict === 'Cancelled' ? 'Successful' : verdict;
  // Masking can give two metrics one name, and Prometheus refuses a series that comes twice.
  const metrics = [...new Map(run.metrics.map((metric) => [metric.name, metric])).values()];
  return [
    ['analysis_run_info', { ...labels, phase }, 1],
    ...oneOf('analysis_run_phase', labels, RUN_PHASES, phase),
    ...metrics.flatMap((metric): Sample[] => {
      const tally = tallyOf(run, metric);
      const undecided = !tally.last ? 'Pending' : run.ended ? 'Successful' : 'Running';
      const type = metric.provider.replace(/^./, (initial) => initial.toUpperCase());
      const own = { ...labels, metric: metric.name, type };
      const withDryRun = { ...own, dry_run: String(metric.dryRun) };
      return [
        ['analysis_run_metric_type', own, 1],
        ...oneOf(
          'analysis_run_metric_phase',
          withDryRun,
          RUN_PHASES,
          verdictOn(metric, tally) ?? undecided,
        ),
      ];
    }),
  ];
}

function experimentSamples({ namespace }: RolloutId, { experiment }: RolloutStatus): Sample[] {
  if (!experiment) return [];
  const labels = { namespace, name: experiment.name };
  // As its Experiment object says.
  const phase = experiment.phase === 'Cancelled' ? 'Inconclusive' : experiment.phase;
  return [
    ['experiment_info', { ...labels, phase }, 1],
    ...oneOf('experiment_phase', labels, RUN_PHASES, phase),
  ];
}
