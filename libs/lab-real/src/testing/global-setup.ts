// Runs once before the tests, so that none of them spends its time limit on an installation.
import { delimiter } from 'node:path';
import { CONTROL_PLANE, findBinaries, HELM, TRAEFIK, VALKEY } from '../cluster/binaries';
import { Databases } from '../cluster/databases';

const options = { onInstall: (message: string): void => console.error(message) };

export async function setup({ name }: { readonly name: string }): Promise<void> {
  const databases = new Databases();
  const binDir = await databases.prepare(options).finally(() => databases.remove());
  process.env.PATH = [process.env.PATH, binDir].join(delimiter);
  await findBinaries(VALKEY, options);
  if (!name.startsWith('e2e')) return;
  await findBinaries(CONTROL_PLANE, options);
  await findBinaries(HELM, options);
  await findBinaries(TRAEFIK, options);
}
