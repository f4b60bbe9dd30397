/** The calls with which the load balancer controller changes a listener. */
export const RULE_CALLS = [
  'CreateRule',
  'ModifyRule',
  'DeleteRule',
  'SetRulePriorities',
  'ModifyListener',
] as const;
export type RuleCall = (typeof RULE_CALLS)[number];

/** How a world behaves. Times are in milliseconds; docs/scenarios.md says what each means. */
export interface WorldSettings {
  readonly podStart: number;
  readonly ruleLag: number;
  readonly listenerSkew: number;
  readonly awsCall: number;
  readonly targetLag: number;
  readonly healthCheck: number;
  readonly weightPropagation: number;
  readonly targetPropagation: number;
  readonly requestTime: number;
  readonly rate: number;
  readonly readinessGates: boolean;
  readonly awsThrottled: boolean;
  readonly throttledCalls: readonly RuleCall[];
  readonly ruleQuota: number;
  readonly admissionWebhook: boolean;
  readonly images: Readonly<Record<string, ImageSettings | undefined>>;
}

export interface ImageSettings {
  readonly neverReady?: boolean;
  /** Only for the pods of Jobs. */
  readonly unpullable?: boolean;
  readonly errorRate?: number;
}

export const DEFAULT_SETTINGS: WorldSettings = {
  podStart: 1000,
  ruleLag: 3000,
  listenerSkew: 500,
  awsCall: 100,
  targetLag: 500,
  healthCheck: 1000,
  weightPropagation: 1000,
  targetPropagation: 1000,
  requestTime: 50,
  rate: 100,
  readinessGates: false,
  awsThrottled: false,
  throttledCalls: [],
  ruleQuota: 100,
  admissionWebhook: true,
  images: {},
};
