import { lenientText } from '@sluice/manifest-core';
import { z } from 'zod';

/** Kubernetes gives a Deployment with no `replicas` one. */
export const deploymentSpec = z.object({ replicas: z.number().catch(1) });

export const autoscalerSpec = z.object({
  scaleTargetRef: z.object({ kind: lenientText, name: z.string() }),
});
