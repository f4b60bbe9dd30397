/** The values that Argo Rollouts and Kubernetes give to fields that are left out. */
export const DEFAULTS = {
  progressDeadlineSeconds: 600,
  revisionHistoryLimit: 10,
  scaleDownDelaySeconds: 30,
  abortScaleDownDelaySeconds: 30,
  maxSurge: '25%',
  maxUnavailable: '25%',
  maxTrafficWeight: 100,
  terminationGracePeriodSeconds: 30,
} as const;
