import type { NotificationSettings } from '@sluice/application';
import { DEFAULT_PORT } from '@sluice/client';
import { DEFAULT_CLUSTER } from '@sluice/domain';
import { defaultRecordPlace, type RecordPlace } from '@sluice/kubernetes';
import { isIP } from 'node:net';
import { z } from 'zod';
import { accountOf, type ClusterSettings, withBudgets } from './clusters/cluster-settings';
import { readConfig, type Config } from './config-file';
import { outboundOf, type Outbound } from './outbound';

const ROLES = 'must be api, worker or api,worker';
const PORT = 'must be a port number, from 0 to 65535';
const POSTGRES_URL = 'must be a postgres:// URL, with its password percent-encoded';
const HOSTS = 'must list host names, addresses or *.domains, with commas and no ports';
const NAMESPACES = 'must list namespaces with commas, or be *';
const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'silent'] as const;
const LOOPBACK = '127.0.0.1';

/** Under the names that Argo CD Image Updater gives them. */
const WEBHOOK_SECRETS = {
  'docker.io': 'DOCKER_WEBHOOK_SECRET',
  'ghcr.io': 'GHCR_WEBHOOK_SECRET',
  'quay.io': 'QUAY_WEBHOOK_SECRET',
  harbor: 'HARBOR_WEBHOOK_SECRET',
  acr: 'ACR_WEBHOOK_SECRET',
  'aliyun-acr': 'ALIYUN_ACR_WEBHOOK_SECRET',
  cloudevents: 'CLOUDEVENTS_WEBHOOK_SECRET',
  ecr: 'ECR_WEBHOOK_SECRET',
  argocd: 'ARGOCD_WEBHOOK_SECRET',
};

const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });
const list = z.string().transform((text) => text.split(',').map((item) => item.trim()));
const whole = (message: string): z.ZodPipe<z.ZodString, z.ZodTransform<number, string>> =>
  z.string().regex(/^\d+$/, message).transform(Number);
const port = whole(PORT).pipe(z.number().max(65535, PORT));
const isHost = (text: string): boolean => isIP(text) > 0 || /^(\*\.)?[\w.-]+$/.test(text);

// No message repeats the value, which may hold a password.
const environment = z
  .object({
    DATABASE_URL: z.string(POSTGRES_URL).refine(isPostgresUrl, POSTGRES_URL),
    REDIS_URL: z
      .url({ protocol: /^rediss?$/, error: 'must be a redis:// or rediss:// URL' })
      .optional(),
    SLUICE_HOST: z
      .string()
      .refine(isIP, 'must be an IP address, such as :: or 0.0.0.0')
      .default(LOOPBACK),
    SLUICE_PORT: port.default(DEFAULT_PORT),
    SLUICE_ADMISSION_TLS: z.string().optional(),
    SLUICE_ADMISSION_PORT: port.default(DEFAULT_PORT + 1),
    // It names every rollout and asks for no token, so it does not follow SLUICE_HOST onto the network.
    SLUICE_METRICS_HOST: z
      .string()
      .refine(isIP, 'must be an IP address, such as :: or 0.0.0.0')
      .default(LOOPBACK),
    SLUICE_METRICS_PORT: port.optional(),
    SLUICE_CONSOLE_URL: httpUrl
      .refine((url) => !url.includes('@'), 'must be a URL with no credentials')
      .optional(),
    SLUICE_NOTIFICATIONS_NAMESPACE: z
      .string()
      .regex(/^[a-z0-9-]{1,63}$/, "must be a namespace's name")
      .default('argo-rollouts'),
    SLUICE_NOTIFICATIONS_SELF_SERVICE: z
      .enum(['true', 'false'], 'must be true or false')
      .optional(),
    SLUICE_ROLES: list.pipe(z.array(z.enum(['api', 'worker'], ROLES))).default(['api', 'worker']),
    SLUICE_SHADOW: z.stringbool('must be true or false').default(false),
    SLUICE_NAMESPACES: list
      .pipe(z.array(z.string().regex(/^(\*|[a-z0-9-]{1,63})$/, NAMESPACES)))
      .optional(),
    SLUICE_ADMIN_TOKEN: z
      .string()
      .trim()
      .regex(/^\S{32,}$/, 'must have 32 characters or more, and no spaces')
      .optional(),
    SLUICE_INSTANCE_ID: z
      .string()
      .regex(/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/, "must be a label's value")
      .default('sluice'),
    SLUICE_RECORD: z
      .string()
      .regex(/^[a-z0-9-]{1,63}\/[a-z0-9][a-z0-9.-]{0,252}$/, "must be a ConfigMap's NAMESPACE/NAME")
      .optional(),
    SLUICE_RATE_LIMIT: whole('must be a whole number')
      .pipe(z.number().min(1, 'must be 1 or more'))
      .default(200),
    SLUICE_LOG_LEVEL: z.enum(LEVELS, `must be one of ${LEVELS.join(', ')}`).default('info'),
    SLUICE_ALLOWED_HOSTS: list
      .pipe(z.array(z.string().toLowerCase().transform(asInUrls).refine(isHost, HOSTS)))
      .optional(),
    KUBECONFIG: z.string().optional(),
    AWS_REGION: z
      .string()
      .regex(/^[a-z0-9-]+$/, 'must be a region, such as eu-west-1')
      .optional(),
    AWS_ACCOUNT_ID: z
      .string()
      .regex(/^\d{12}$/, 'must have 12 digits')
      .optional(),
    AWS_ENDPOINT_URL: httpUrl.optional(),
    ARGO_ROLLOUTS_PROMETHEUS_ADDRESS: httpUrl.optional(),
  })
  .refine(({ SLUICE_HOST, SLUICE_NAMESPACES }) => SLUICE_HOST === LOOPBACK || SLUICE_NAMESPACES, {
    path: ['SLUICE_NAMESPACES'],
    error: `${NAMESPACES}, for a server that is on the network`,
  });

export interface Settings extends Readonly<z.output<typeof environment>>, Omit<Config, 'clusters'> {
  /** The default one is first. */
  readonly clusters: readonly ClusterSettings[];
  /** That of the server's own credentials, if it is known. */
  readonly awsAccount: string | undefined;
  readonly recordPlace: RecordPlace;
  readonly webhookSecrets: Readonly<Record<string, string | undefined>>;
  readonly subscriptions: NotificationSettings;
  readonly outbound: Outbound;
}

/** A variable that is set but empty counts as not set. */
export function readSettings(given: NodeJS.ProcessEnv): Settings {
  const env = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
  const { data, error } = environment.safeParse(env);
  if (!data) {
    const faults = error.issues.map(({ path, message }) => `${String(path[0])} ${message}`);
    throw new Error([...new Set(faults)].join('; '));
  }
  const secrets = Object.entries(WEBHOOK_SECRETS).map(
    ([type, name]) => [type, env[name]?.trim()] as const,
  );
  const [namespace, name] = data.SLUICE_RECORD?.split('/') ?? [];
  const config = readConfig(env);
  const own = {
    name: DEFAULT_CLUSTER,
    kubeconfig: data.KUBECONFIG,
    namespaces: data.SLUICE_NAMESPACES?.includes('*') ? undefined : data.SLUICE_NAMESPACES,
    aws: { region: data.AWS_REGION },
    prometheusAddress: data.ARGO_ROLLOUTS_PROMETHEUS_ADDRESS,
  };
  // IRSA sets the role's variable.
  const awsAccount = data.AWS_ACCOUNT_ID ?? accountOf(env['AWS_ROLE_ARN']);
  return {
    ...data,
    ...config,
    awsAccount,
    clusters: withBudgets(own, config.clusters, awsAccount),
    recordPlace:
      namespace && name ? { namespace, name } : defaultRecordPlace(data.SLUICE_INSTANCE_ID),
    webhookSecrets: Object.fromEntries(secrets),
    subscriptions: {
      namespace: data.SLUICE_NOTIFICATIONS_NAMESPACE,
      selfService: data.SLUICE_NOTIFICATIONS_SELF_SERVICE === 'true',
    },
    outbound: outboundOf(env, data.SLUICE_ALLOWED_HOSTS),
  };
}

/** An IPv6 address has many spellings, and is compared in the one that a URL gives it. */
function asInUrls(host: string): string {
  const url = `http://[${host.replace(/^\[(.*)\]$/, '$1')}]`;
  return URL.canParse(url) ? new URL(url).hostname.slice(1, -1) : host;
}

/** With a Unix socket the host may be empty, which libpq allows and the URL standard does not. */
function isPostgresUrl(text: string): boolean {
  const url = text.replace('@/', '@localhost/');
  if (!/^postgres(ql)?:\/\//.test(text) || !URL.canParse(url)) return false;
  // The tail of a password with a slash in it would be logged as the database's name.
  const { pathname, hash } = new URL(url);
  return !(pathname + hash).includes('@');
}
