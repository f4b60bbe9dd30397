import type { Measurement, Metric, RolloutId, Run, RunStart } from '@sluice/domain';
import { jsonEscaped } from '@sluice/util';
import { z } from 'zod';
import { MASK } from './literals';
import { asParameter, withoutQuotations } from './quotations';

/** As much of a run's document as masking needs. */
export const mergedTemplates = z.object({
  metrics: z.array(
    z.object({
      name: z.string(),
      successCondition: z.string().optional(),
      failureCondition: z.string().optional(),
    }),
  ),
  args: z.array(z.object({ value: z.string().optional() })),
});

export type Templates = z.output<typeof mergedTemplates>;

/** A phrase as it was recorded, and as it is shown. */
type Phrase = readonly [string, string];

/**
 * Takes the arguments out of what one analysis run has recorded. Names and conditions are shown as
 * the templates have them, with their placeholders. Without the templates no text is shown at all,
 * since the arguments that they give a default are not known.
 */
export class RunMask {
  readonly metrics: readonly Metric[];
  private readonly values: readonly string[];
  private readonly phrases: readonly Phrase[];

  constructor(
    id: RolloutId,
    private readonly start: RunStart,
    private readonly templates: Templates | undefined,
  ) {
    this.metrics = start.metrics.map((metric, index) => {
      const written = templates?.metrics[index];
      return {
        ...metric,
        name: written?.name ?? `metric ${index + 1}`,
        successCondition: metric.successCondition && (written?.successCondition ?? MASK),
        failureCondition: metric.failureCondition && (written?.failureCondition ?? MASK),
      };
    });
    const defaults = templates?.args.flatMap(({ value }) => value ?? []) ?? [];
    this.values = [...Object.values(start.args), ...defaults].filter(
      (value) => ![id.namespace, id.name, start.revision].includes(value),
    );
    this.phrases = [
      [`Job ${id.name}-`, `Job ${id.name}-`],
      ...start.metrics.flatMap((metric, index) => phrasesOf(metric, this.metrics[index])),
    ];
  }

  name(recorded: string): string {
    const index = this.start.metrics.findIndex(({ name }) => name === recorded);
    return this.metrics[index]?.name ?? MASK;
  }

  measurement<Shape extends Measurement>(metric: string, taken: Shape): Shape {
    const { value, message, query } = taken;
    // A URL that is written into a template can be a credential in itself.
    const isUrl = this.start.metrics.some(
      ({ name, provider }) => name === metric && provider === 'web',
    );
    return {
      ...taken,
      value: value && this.text(value),
      message: message && this.text(message),
      query: query && (isUrl ? MASK : this.query(query)),
    };
  }

  /** Unlike other texts it is known to have the arguments in it, so even the shortest are taken out. */
  private query(sent: string): string {
    const forms = this.values.flatMap((value) => [
      value,
      jsonEscaped(value),
      asParameter(value.trim()),
    ]);
    const longestFirst = forms.filter(Boolean).sort((a, b) => b.length - a.length);
    return this.text(longestFirst.reduce((text, value) => text.replaceAll(value, MASK), sent));
  }

  run(run: Run): Run {
    const tallies = Object.entries(run.tallies).map(
      ([name, tally]) =>
        [
          this.name(name),
          { ...tally, last: tally.last && this.measurement(name, tally.last) },
        ] as const,
    );
    return {
      ...run,
      metrics: this.metrics,
      tallies: Object.fromEntries(tallies),
      ended: run.ended && { ...run.ended, reason: this.text(run.ended.reason) },
    };
  }

  isQuotedIn(text: string): boolean {
    return this.start.metrics.some(({ name }) => text.includes(`the metric ${name} `));
  }

  text(text: string): string {
    return RunMask.textOfAny([this], text);
  }

  /** For a text that may quote any of several runs. */
  static textOfAny(masks: readonly RunMask[], text: string): string {
    if (masks.some(({ templates }) => !templates)) return MASK;
    const values = masks.flatMap((mask) => mask.values);
    const phrases = masks
      .flatMap((mask) => mask.phrases)
      .filter(([recorded]) => text.includes(recorded))
      .sort(([a], [b]) => b.length - a.length);
    const rewrite = (part: string, [phrase, ...others]: readonly Phrase[]): string =>
      phrase
        ? part
            .split(phrase[0])
            .map((between) => rewrite(between, others))
            .join(phrase[1])
        : withoutQuotations(part, values);
    return rewrite(text, phrases);
  }
}

/** Where Sluice's own sentences name a metric or a condition. */
function phrasesOf(recorded: Metric, shown: Metric | undefined): Phrase[] {
  const phrases = ({ name, successCondition, failureCondition }: Metric): string[] => [
    `the metric ${name} `,
    ` of ${name} is `,
    `${successCondition} does not hold`,
    `${failureCondition} holds`,
  ];
  const replacements = shown ? phrases(shown) : [];
  return phrases(recorded).map((phrase, index) => [phrase, replacements[index] ?? MASK]);
}
