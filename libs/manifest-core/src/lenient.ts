// For the little that is read of objects which Sluice does not apply. Whether they are valid is for
// kubectl to say, so what does not fit here reads as absent.
import { z } from 'zod';

export const lenientText = z.string().optional().catch(undefined);

export function lenientList<Item extends z.ZodType>(item: Item): z.ZodCatch<z.ZodArray<Item>> {
  return z.array(item).catch([]);
}

const port = z.object({
  name: lenientText,
  protocol: lenientText,
  port: z.number(),
  targetPort: z.union([z.number(), z.string()]).optional().catch(undefined),
});

export const serviceSpec = z.object({
  selector: z.record(z.string(), z.string()).nullish(),
  ports: lenientList(port),
});
