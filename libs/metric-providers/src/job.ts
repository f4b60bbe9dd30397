import {
  fields,
  labelKey,
  labelValue,
  objectMetadata,
  podMetadata,
  text,
} from '@sluice/manifest-core';
import { z } from 'zod';
import type { MetricProvider } from './provider';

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

const schema = fields({
  metadata: fields({ ...objectMetadata, labels: jobLabels }).optional(),
  spec: z.looseObject({
    template: z.looseObject({
      metadata: z.looseObject({ ...podMetadata.shape, labels: jobLabels }).optional(),
      spec: z.looseObject({ containers: z.array(z.looseObject({ image: text })).min(1) }),
    }),
  }),
});

/** It takes no sample: the analyst starts the Job, and the planner reads its result from the cluster. */
export const job: MetricProvider<z.infer<typeof schema>> = { schema };
