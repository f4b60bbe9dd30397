import 'reflect-metadata';
import { messageOf, within } from '@sluice/util';
import { realpathSync } from 'node:fs';
import { compactWhenQuiet, limitHeapGrowth } from './heap';
import { createLogger } from './logging';
import { startServer } from './server';
import { readSettings } from './settings';

export { archive } from './archive';
export { doctor } from './doctor/doctor';
export { runOffline } from './offline';

/** Under the 30 s that Kubernetes allows. A pass that is cut short is safe, and is taken up again. */
const SHUTDOWN_MS = 25_000;

/** Serves until SIGTERM or SIGINT. Rejects if it cannot start. `sluice serve` calls this too. */
export async function serve(env: NodeJS.ProcessEnv): Promise<void> {
  const settings = readSettings(env);
  const logger = createLogger(settings.SLUICE_LOG_LEVEL);
  limitHeapGrowth(settings.SLUICE_ROLES);
  compactWhenQuiet().catch((error: unknown) =>
    logger.warn({ cause: messageOf(error) }, 'memory that is no longer in use is not given back'),
  );
  const signalled = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  const stop = await startServer(settings, logger);
  logger.info({ signal: await signalled }, 'stopping');
  await within(SHUTDOWN_MS, stop()).catch((error: unknown) =>
    logger.warn({ cause: messageOf(error) }, 'stopping with work unfinished'),
  );
}

if (process.argv[1] && realpathSync(process.argv[1]) === import.meta.filename) {
  try {
    await serve(process.env);
    process.exit(0);
  } catch (error) {
    console.error(`error: ${messageOf(error)}`);
    process.exit(1);
  }
}
