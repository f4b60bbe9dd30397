import { z } from 'zod';

// The little that is read of objects which Sluice does not apply. Whether they are valid is for
// kubectl to say, so what does not fit here reads as absent.

const text = z.string().optional().catch(undefined);

function listOf<Item extends z.ZodType>(item: Item): z.ZodCatch<z.ZodArray<Item>> {
  return z.array(item).catch([]);
}

function withSpec<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ spec: z.ZodObject<Shape> }> {
  return z.object({ spec: z.object(shape) });
}

const backend = z
  .object({ service: z.object({ name: text, port: z.object({ name: text }).optional() }) })
  .optional()
  .catch(undefined);

const paths = z.object({ paths: listOf(z.object({ backend })) }).nullish();

const port = z.object({
  name: text,
  protocol: text,
  port: z.number(),
  targetPort: z.union([z.number(), z.string()]).optional().catch(undefined),
});

export const NEIGHBOURS = {
  Service: withSpec({ selector: z.record(z.string(), z.string()).nullish(), ports: listOf(port) }),
  Ingress: withSpec({ defaultBackend: backend, rules: listOf(z.object({ http: paths })) }),
  VirtualService: withSpec({ http: listOf(z.object({ name: text })) }),
  DestinationRule: withSpec({ host: text, subsets: listOf(z.object({ name: text })) }),
  HTTPRoute: withSpec({
    rules: listOf(z.object({ backendRefs: listOf(z.object({ name: text })) })),
  }),
};

export type NeighbourKind = keyof typeof NEIGHBOURS;
export type NeighbourSpec<Kind extends NeighbourKind> = z.infer<(typeof NEIGHBOURS)[Kind]>['spec'];

/** Kubernetes gives a Deployment with no `replicas` one. */
export const deployment = withSpec({ replicas: z.number().catch(1) });

export const autoscaler = withSpec({ scaleTargetRef: z.object({ kind: text, name: z.string() }) });
