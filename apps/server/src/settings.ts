import { DEFAULT_PORT } from '@sluice/client';
import { isIP } from 'node:net';
import { z } from 'zod';

const ROLES = 'must be api, worker or api,worker';
const PORT = 'must be a port number, from 0 to 65535';
const POSTGRES_URL = 'must be a postgres:// URL';
const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'silent'] as const;

const HOSTS = 'must list host names, addresses or *.domains, with commas and no ports';

const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });
const list = z.string().transform((text) => text.split(',').map((item) => item.trim()));
const isHost = (text: string): boolean => isIP(text) > 0 || /^(\*\.)?[\w.-]+$/.test(text);

// No message repeats the value, which may hold a password.
const environment = z.object({
  DATABASE_URL: z.string(POSTGRES_URL).refine(isPostgresUrl, POSTGRES_URL),
  REDIS_URL: z
    .url({ protocol: /^rediss?$/, error: 'must be a redis:// or rediss:// URL' })
    .optional(),
  SLUICE_PORT: z
    .string()
    .regex(/^\d+$/, PORT)
    .transform(Number)
    .pipe(z.number().max(65535, PORT))
    .default(DEFAULT_PORT),
  SLUICE_ROLES: list.pipe(z.array(z.enum(['api', 'worker'], ROLES))).default(['api', 'worker']),
  SLUICE_LOG_LEVEL: z.enum(LEVELS, `must be one of ${LEVELS.join(', ')}`).default('info'),
  KUBECONFIG: z.string().optional(),
  AWS_REGION: z
    .string()
    .regex(/^[a-z0-9-]+$/, 'must be a region, such as eu-west-1')
    .optional(),
  AWS_ENDPOINT_URL: httpUrl.optional(),
  ARGO_ROLLOUTS_PROMETHEUS_ADDRESS: httpUrl.optional(),
  SLUICE_ALLOWED_HOSTS: list
    .pipe(z.array(z.string().toLowerCase().refine(isHost, HOSTS)))
    .optional(),
});

export type Settings = Readonly<z.output<typeof environment>>;

/** A variable that is set but empty counts as not set. */
export function readSettings(env: NodeJS.ProcessEnv): Settings {
  const result = environment.safeParse(
    Object.fromEntries(Object.entries(env).filter(([, value]) => value)),
  );
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${String(path[0])} ${message}`);
  throw new Error([...new Set(faults)].join('; '));
}

/** With a Unix socket the host may be empty, which libpq allows and the URL standard does not. */
function isPostgresUrl(text: string): boolean {
  return /^postgres(ql)?:\/\//.test(text) && URL.canParse(text.replace('@/', '@localhost/'));
}
