import { SluiceController } from '../real/sluice-controller';
import { ADMIN_TOKEN } from '../real/sluice-server';
import type { Stage } from '../scenario/stage';

/** How a person gets at the Sluice on a stage. The token ends with this process. */
export interface Entry {
  readonly server: string;
  readonly token: string;
  readonly namespace: string;
}

/** The model has no server. */
export async function entryTo({ controller, world }: Stage): Promise<Entry | undefined> {
  if (!(controller instanceof SluiceController)) return undefined;
  return { server: await controller.server.url, token: ADMIN_TOKEN, namespace: world.namespace };
}
