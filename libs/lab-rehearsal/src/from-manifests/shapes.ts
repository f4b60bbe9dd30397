// The fields that a rehearsal reads of the objects beside a Rollout. All others are carried along.
import { z } from 'zod';

const { looseObject: fields } = z;
const list = <Item extends z.ZodType>(item: Item): z.ZodOptional<z.ZodArray<Item>> =>
  z.array(item).optional();

const text = z.string().optional();
const labels = z.record(z.string(), z.string()).optional();
const amounts = z.record(z.string(), z.union([z.string(), z.number()])).optional();
const port = z.union([z.int(), z.string()], 'must be the number or the name of a port');

const object = <Spec extends z.ZodType>(
  spec: Spec,
): z.ZodObject<{ metadata: typeof metadata; spec: Spec }, z.core.$loose> =>
  fields({ metadata, spec });
const metadata = fields({ name: z.string(), annotations: labels });

const container = fields({
  name: z.string(),
  image: z.string(),
  ports: list(fields({ name: text, containerPort: z.int() })),
  resources: fields({ requests: amounts, limits: amounts }).optional(),
});

export const podTemplate = fields({
  metadata: fields({ labels }).default({}),
  spec: fields({ containers: z.array(container).min(1), initContainers: list(container) }),
});

const workload = object(fields({ replicas: z.int().optional(), template: podTemplate }));

const ingressBackend = fields({
  service: fields({
    name: z.string(),
    port: fields({ name: text, number: z.int().optional() }).optional(),
  }).optional(),
});

const reference = fields({
  name: z.string(),
  namespace: text,
  kind: text,
  sectionName: text,
  port: z.int().optional(),
});

const istioRoute = fields({
  route: list(
    fields({
      destination: fields({
        host: z.string(),
        subset: text,
        port: fields({ number: z.int().optional() }).optional(),
      }),
    }),
  ),
});

const analysisTemplate = object(
  fields({
    templates: list(fields({ templateName: z.string(), clusterScope: z.boolean().optional() })),
    args: list(
      fields({
        name: z.string(),
        valueFrom: fields({
          secretKeyRef: fields({ name: z.string(), key: z.string() }),
        }).optional(),
      }),
    ),
    metrics: list(fields({ name: z.string(), interval: text, count: port.optional() })),
  }),
);

export const SHAPES = {
  Service: object(
    fields({
      type: text,
      selector: labels,
      ports: list(fields({ name: text, port: z.int(), targetPort: port.optional() })),
    }),
  ),
  Deployment: workload,
  ReplicaSet: workload,
  PodTemplate: fields({ metadata, template: podTemplate }),
  Ingress: object(
    fields({
      ingressClassName: text,
      defaultBackend: ingressBackend.optional(),
      rules: list(
        fields({ http: fields({ paths: list(fields({ backend: ingressBackend })) }).optional() }),
      ),
    }),
  ),
  HTTPRoute: object(
    fields({
      parentRefs: list(reference),
      rules: list(
        fields({
          backendRefs: list(reference),
          sessionPersistence: fields({ absoluteTimeout: text }).optional(),
        }),
      ),
    }),
  ),
  Gateway: object(fields({ gatewayClassName: z.string() })),
  GatewayClass: object(fields({ controllerName: z.string() })),
  VirtualService: object(
    fields({ http: list(istioRoute), tls: list(istioRoute), tcp: list(istioRoute) }),
  ),
  DestinationRule: object(
    fields({ host: z.string(), subsets: list(fields({ name: z.string(), labels })) }),
  ),
  AnalysisTemplate: analysisTemplate,
  ClusterAnalysisTemplate: analysisTemplate,
  Secret: fields({ metadata }),
  PodDisruptionBudget: object(fields({})),
  ResourceQuota: object(fields({})),
  LimitRange: object(
    fields({ limits: list(fields({ type: text, default: amounts, defaultRequest: amounts })) }),
  ),
  HorizontalPodAutoscaler: object(
    fields({
      minReplicas: z.int().optional(),
      scaleTargetRef: fields({ kind: text, name: text }),
    }),
  ),
};

export type Kind = keyof typeof SHAPES;
export type Shape<K extends Kind> = z.output<(typeof SHAPES)[K]>;
export type Template = z.output<typeof podTemplate>;
