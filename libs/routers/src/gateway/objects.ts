import { z } from 'zod';

const reference = z.looseObject({
  group: z.string().optional(),
  kind: z.string().optional(),
  namespace: z.string().optional(),
  name: z.string(),
});

const parentRef = reference.extend({
  sectionName: z.string().optional(),
  port: z.number().optional(),
});

const backendRef = reference.extend({ weight: z.int().min(0).optional() });

const match = z.looseObject({
  path: z.looseObject({ type: z.string().optional(), value: z.string().optional() }).optional(),
  headers: z.array(z.looseObject({ name: z.string(), value: z.string() })).optional(),
  queryParams: z.array(z.unknown()).optional(),
  method: z.string().optional(),
});

const rule = z.looseObject({
  name: z.string().optional(),
  matches: z.array(match).optional(),
  backendRefs: z.array(backendRef).optional(),
  filters: z.array(z.looseObject({ extensionRef: reference.optional() })).optional(),
  sessionPersistence: z.looseObject({ absoluteTimeout: z.string().optional() }).optional(),
});

const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string().optional(),
  observedGeneration: z.number().optional(),
});

const parentStatus = z.object({
  parentRef,
  controllerName: z.string().optional(),
  conditions: z.array(condition).default([]),
});

export const httpRoute = z.object({
  spec: z.looseObject({
    parentRefs: z.array(parentRef).default([]),
    hostnames: z.array(z.string()).optional(),
    rules: z.array(rule).default([]),
  }),
  status: z.object({ parents: z.array(parentStatus).default([]) }).optional(),
});

export const gatewayObject = z.object({ spec: z.object({ gatewayClassName: z.string() }) });
export const gatewayClass = z.object({ spec: z.object({ controllerName: z.string() }) });

const stickiness = z.object({
  enabled: z.boolean().default(false),
  durationSeconds: z.int().default(3600),
});
const forwardConfig = z.object({ targetGroupStickinessConfig: stickiness.optional() });
const action = z.object({ forwardConfig: forwardConfig.optional() });
export const ruleConfiguration = z.object({
  spec: z.object({ actions: z.array(action).default([]) }).optional(),
});

export type ParentRef = z.infer<typeof parentRef>;
export type BackendRef = z.infer<typeof backendRef>;
export type Match = z.infer<typeof match>;
export type Rule = z.infer<typeof rule>;
export type ParentStatus = z.infer<typeof parentStatus>;
export type Condition = z.infer<typeof condition>;
export type HttpRoute = z.infer<typeof httpRoute>;
