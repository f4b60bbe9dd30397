import { assertNamespaces, inNamespace, LabProcess, packageFile } from '@sluice/lab-real';
import { join } from 'node:path';

/** Some peers listen on every address, so a test that starts one runs its file again in a namespace. */
export const isInOwnNamespace = process.env.SLUICE_IN_NAMESPACE === '1';

export async function rerunInOwnNamespace(file: string): Promise<void> {
  const vitest = [
    process.execPath,
    join(packageFile('node_modules/vitest'), 'vitest.mjs'),
    'run',
    file,
  ];
  const env = { ...process.env, SLUICE_IN_NAMESPACE: '1' };
  const run = new LabProcess('vitest', 'unshare', inNamespace(vitest), { env });
  if ((await run.exited) !== 0) throw new Error(run.logTail(150));
}

/** Undefined if one can be made. With SLUICE_REQUIRE_NAMESPACE, as in CI, there is no excuse. */
export function whyNoNamespace(): Promise<string | undefined> {
  return assertNamespaces().then(
    () => undefined,
    (error: Error) => (process.env.SLUICE_REQUIRE_NAMESPACE ? undefined : error.message),
  );
}
