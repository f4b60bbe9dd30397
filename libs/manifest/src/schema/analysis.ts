import { z } from 'zod';
import {
  carried,
  count,
  dnsLabel,
  dnsName,
  exactlyOne,
  fields,
  intOrString,
  labelKey,
  labelValue,
  objectMetadata,
  orBlank,
  podMetadata,
  refused,
  text,
} from './common';

// Any string of a metric may hold `{{args.name}}`, so what depends on its text is in the rules.

const templateRef = fields({ templateName: dnsName(), clusterScope: z.boolean().optional() });
const shared = {
  templates: z.array(templateRef).optional(),
  dryRun: z.array(fields({ metricName: text })).optional(),
  measurementRetention: z.array(fields({ metricName: text, limit: count })).optional(),
};

const rolloutArgument = fields({
  name: text,
  value: z.string().optional(),
  valueFrom: fields({
    podTemplateHashValue: z.enum(['Stable', 'Latest']),
    fieldRef: fields({ fieldPath: text }),
  })
    .partial()
    .check(exactlyOne('podTemplateHashValue', 'fieldRef'))
    .optional(),
});

/** An analysis as a Rollout asks for it. */
export const analysis = fields({
  ...shared,
  templates: z.array(templateRef).min(1, 'needs at least one template'),
  args: z.array(rolloutArgument).optional(),
  analysisRunMetadata: podMetadata.optional(),
});

export const backgroundAnalysis = fields({ ...analysis.shape, startingStep: count.optional() });

const string = z.string().optional();
const headers = z.array(fields({ key: text, value: z.string() })).optional();
const oauth2 = fields({
  tokenUrl: text,
  clientId: text,
  clientSecret: text,
  scopes: z.array(text).optional(),
});
const basicAuth = fields({ username: text, password: z.string() });
const sigv4 = fields({ region: string, profile: string, roleArn: string });

const prometheus = fields({
  address: string,
  query: text,
  timeout: count.optional(),
  insecure: z.boolean().optional(),
  headers,
  rangeQuery: fields({ start: text, end: text, step: text }).optional(),
  authentication: fields({ sigv4, oauth2, basicAuth }).partial().optional(),
});

const web = fields({
  url: text,
  method: z.enum(['GET', 'POST', 'PUT']).optional(),
  headers,
  body: string,
  jsonBody: z.unknown().optional(),
  timeoutSeconds: count.optional(),
  jsonPath: string,
  insecure: z.boolean().optional(),
  authentication: fields({ oauth2, basicAuth }).partial().optional(),
});

/** A value with a placeholder is for Kubernetes to judge, once the arguments are in it. */
const jobLabels = z
  .record(
    labelKey,
    z.string().superRefine((value, context) => {
      const [issue] = labelValue.safeParse(value).error?.issues ?? [];
      if (issue && !value.includes('{{')) context.addIssue(issue.message);
    }),
  )
  .optional();

const job = fields({
  metadata: fields({ ...objectMetadata, labels: jobLabels }).optional(),
  spec: z.looseObject({
    template: z.looseObject({
      metadata: z.looseObject({ ...podMetadata.shape, labels: jobLabels }).optional(),
      spec: z.looseObject({ containers: z.array(z.looseObject({ image: text })).min(1) }),
    }),
  }),
});

const whole = intOrString((value) => /^-?\d{1,9}$|\{\{/.test(value), 'must be a whole number');

const metricStat = fields({
  metric: fields({
    namespace: string,
    metricName: text,
    dimensions: z.array(fields({ name: text, value: text })).optional(),
  }),
  period: whole,
  stat: text,
  unit: string,
});

const cloudWatch = fields({
  interval: string,
  metricDataQueries: z
    .array(
      fields({
        id: text,
        expression: string,
        label: string,
        period: whole.optional(),
        returnData: z.boolean().optional(),
        metricStat: metricStat.optional(),
      }).check(exactlyOne('expression', 'metricStat')),
    )
    .min(1, 'needs at least one query'),
});

const datadog = fields({
  apiVersion: z.enum(['v1', 'v2']),
  interval: z.string(),
  query: z.string(),
  queries: z.record(z.string(), text),
  formula: z.string(),
  aggregator: z.string(),
  requestTimeout: z.string(),
  secretRef: fields({ name: string, namespaced: z.boolean().optional() }),
}).partial();

const BUILT = { prometheus, web, job, cloudWatch, datadog };
const NOT_BUILT = 'newRelic wavefront graphite influxdb skywalking kayenta plugin'.split(' ');

const provider = fields({
  ...BUILT,
  ...(Object.fromEntries(
    NOT_BUILT.map((name) => [name, refused(`the ${name} metric provider`)]),
  ) as Record<never, never>),
}).partial();

export const PROVIDERS = Object.keys(BUILT) as (keyof typeof BUILT)[];

export const metric = fields({
  name: text.max(128, 'may have 128 characters at most'),
  provider,
  initialDelay: string,
  interval: string,
  count: whole.optional(),
  failureLimit: whole.optional(),
  inconclusiveLimit: whole.optional(),
  consecutiveErrorLimit: whole.optional(),
  consecutiveSuccessLimit: whole.optional(),
  successCondition: string,
  failureCondition: string,
});

const templateArgument = fields({
  name: text,
  value: string,
  valueFrom: fields({ secretKeyRef: fields({ name: dnsName(), key: text }) }).optional(),
});

export const MOST_METRICS = 50;

export const analysisTemplate = fields({
  apiVersion: z.literal('argoproj.io/v1alpha1'),
  kind: z.enum(['AnalysisTemplate', 'ClusterAnalysisTemplate']),
  metadata: fields({ name: dnsName(), namespace: orBlank(dnsLabel), ...objectMetadata }),
  spec: fields({
    ...shared,
    metrics: z
      .array(metric)
      .max(MOST_METRICS, `may have ${MOST_METRICS} metrics at most`)
      .optional(),
    args: z.array(templateArgument).optional(),
  }),
  ...carried('status'),
});

export type AnalysisFields = z.infer<typeof backgroundAnalysis>;
export type TemplateSpec = z.infer<typeof analysisTemplate>['spec'];
export type TemplateArgument = z.infer<typeof templateArgument>;
export type MetricFields = z.infer<typeof metric>;
export type Providers = Required<MetricFields['provider']>;
