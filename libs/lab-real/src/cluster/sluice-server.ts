import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname, join } from 'node:path';
import { LabProcess } from './processes';

/** All that a server in the lab can reach. */
export interface ServerSettings {
  readonly DATABASE_URL: string;
  readonly KUBECONFIG: string;
  readonly AWS_ENDPOINT_URL: string;
  readonly REDIS_URL?: string;
  readonly ARGO_ROLLOUTS_PROMETHEUS_ADDRESS?: string;
  readonly SLUICE_CONFIG?: string;
  readonly SLUICE_INSTANCE_ID?: string;
  readonly SLUICE_NAMESPACES?: string;
  readonly SLUICE_RECORD?: string;
  readonly SLUICE_ROLES?: string;
  readonly SLUICE_SHADOW?: string;
  readonly SLUICE_RATE_LIMIT?: string;
  readonly SLUICE_ADMISSION_TLS?: string;
  readonly ARGOCD_WEBHOOK_SECRET?: string;
  readonly DOCKER_WEBHOOK_SECRET?: string;
  readonly GHCR_WEBHOOK_SECRET?: string;
  readonly NODE_OPTIONS?: string;
}

/** With these, the AWS client reads no profile and never asks for an instance's role. */
export const NO_REAL_AWS = {
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: 'lab',
  AWS_SECRET_ACCESS_KEY: 'lab',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
} as const;

export const ADMIN_TOKEN = randomUUID();

const GUARDING = /"webhook":"[^"]+:(\d+)"/;
const METRICS = /"metrics":"([^"]+)"/;
const LISTENING = /"url":"([^"]+)".*"msg":"listening"/;

/** The built server as a process of its own, with nothing of the user's environment. */
export class SluiceServer extends LabProcess {
  /** Resolves once it listens. */
  readonly url: Promise<string>;
  /** That of its admission webhook, once it listens. */
  webhookPort: number | undefined;
  /** That of the metrics that name rollouts, once it listens. */
  metricsUrl: string | undefined;

  constructor(settings: ServerSettings) {
    const env = {
      ...NO_REAL_AWS,
      ...settings,
      SLUICE_PORT: '0',
      SLUICE_ADMISSION_PORT: '0',
      SLUICE_METRICS_PORT: '0',
      SLUICE_ADMIN_TOKEN: ADMIN_TOKEN,
      SLUICE_ALLOWED_HOSTS: '127.0.0.1',
    };
    super('the Sluice server', process.execPath, [builtFile('server.js')], { env });
    let url = '';
    const listens = async (): Promise<boolean> =>
      (url = LISTENING.exec(this.logTail(Infinity))?.[1] ?? '') !== '';
    this.url = this.ready(listens).then(() => {
      this.webhookPort = Number(GUARDING.exec(this.logTail(Infinity))?.[1]) || undefined;
      this.metricsUrl = METRICS.exec(this.logTail(Infinity))?.[1];
      return url;
    });
    // It may be killed before anyone has asked.
    this.url.catch(() => undefined);
  }
}

/** A file of the bundle, whether this code runs from the bundle or from the sources. */
export const builtFile = (name: string): string => packageFile(join('dist', name));

/** A file of the package, by its path from the folder that holds `dist`. */
export function packageFile(path: string): string {
  for (let folder = import.meta.dirname; folder !== dirname(folder); folder = dirname(folder)) {
    const file = join(folder, path);
    if (existsSync(file)) return file;
  }
  throw new Error(`there is no ${path}: run "npm run build"`);
}
