import type { MetricSeries, Moment, Timeline } from '@sluice/client';
import type { AnalysisStatus } from '@sluice/domain';
import type { VNode } from 'preact';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { MetricPlot } from '../plots/metric-plot';
import { clock } from '../words';
import { firstVersionOf } from './use-record';

const KINDS: Readonly<Record<AnalysisStatus['kind'], string>> = {
  step: 'step',
  background: 'background',
  postPromotion: 'post-promotion',
  experiment: 'experiment',
};

interface Props {
  readonly releases: readonly Timeline[];
  readonly analyses: readonly AnalysisStatus[];
  readonly moment: Moment | undefined;
}

/** Of the latest release that had been measured by then. */
export function Analysis({ releases, analyses, moment }: Props): VNode | null {
  const { version = Infinity } = moment ?? {};
  const release = releases.find(
    (each) => each.metrics.length > 0 && firstVersionOf(each) <= version,
  );
  if (!release) return null;
  const runs = analyses.filter(({ revision }) => revision === release.hash);
  const verdicts = runs.map(({ kind, verdict }, index) => (
    <span key={index} class="muted small">
      {KINDS[kind]} <Badge word={verdict} />
    </span>
  ));
  return (
    <Card title={`Analysis of ${release.displayName}`} aside={<div class="row">{verdicts}</div>}>
      <div class="metrics">
        {release.metrics.map((metric, index) => (
          <Metric key={index} metric={metric} moment={moment} />
        ))}
      </div>
    </Card>
  );
}

function Metric({ metric, moment }: { metric: MetricSeries; moment: Moment | undefined }): VNode {
  const { successCondition, failureCondition, points } = metric;
  const taken = points.filter(({ version }) => version <= (moment?.version ?? Infinity));
  const [last, failed] = [taken.at(-1), taken.findLast(({ query }) => query)];
  return (
    <div>
      <h3>
        {metric.name}{' '}
        <span class="muted small">
          {KINDS[metric.kind]}
          {metric.dryRun && ', dry run'}
        </span>
      </h3>
      <p class="muted small">
        {successCondition && <Condition verb="Passes" text={successCondition} />}
        {failureCondition && <Condition verb="Fails" text={failureCondition} />}
      </p>
      {points.length > 0 && <MetricPlot metric={metric} at={moment && Date.parse(moment.at)} />}
      {last ? (
        <p class="small">
          Latest: <Badge word={last.verdict} />{' '}
          <code title={last.value}>
            {last.number === undefined ? last.value : Number(last.number.toPrecision(6))}
          </code>{' '}
          {last.message}
        </p>
      ) : (
        <p class="muted small">Not measured yet.</p>
      )}
      {failed && <FailedQuery point={failed} />}
    </div>
  );
}

/** Most failed analyses ask about the wrong pods, which only the query as it was sent can show. */
function FailedQuery({ point }: { point: MetricSeries['points'][number] }): VNode {
  return (
    <figure class="query">
      <figcaption class="small">
        The query of {clock(point.at)}, as it was sent: <Badge word={point.verdict} />
      </figcaption>
      <pre>{point.query?.trim()}</pre>
    </figure>
  );
}

function Condition({ verb, text }: { verb: string; text: string }): VNode {
  return (
    <>
      {verb} if <code>{text}</code>.{' '}
    </>
  );
}
