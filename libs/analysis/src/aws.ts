import type { CloudWatch } from '@aws-sdk/client-cloudwatch';
import type { fromNodeProviderChain } from '@aws-sdk/credential-providers';
import type { Aws, Signer } from '@sluice/metric-providers';
import { RequestFailed, type Request } from '@sluice/util';
import type { SdkAgents } from './proxy/agents';

export type Credentials = Awaited<ReturnType<ReturnType<typeof fromNodeProviderChain>>>;

export interface AwsOptions {
  readonly region?: string | undefined;
  readonly endpoint?: string | undefined;
  readonly requestHandler?: SdkAgents | undefined;
  /** Those of a cluster's role. Absent: the SDK's usual chain. */
  readonly credentials?: (() => Promise<Credentials>) | undefined;
}

/** Loads the SDK on the first call. */
export function connectAws(options: AwsOptions): Aws {
  let cloudWatch: Promise<CloudWatch> | undefined;
  const load = async (): Promise<CloudWatch> => {
    const sdk = await import('@aws-sdk/client-cloudwatch');
    return new sdk.CloudWatch({ ...options, maxAttempts: 1 });
  };
  return {
    getMetricData: (input, abortSignal) =>
      bounded('CloudWatch', abortSignal, async () =>
        (await (cloudWatch ??= load())).getMetricData(input, { abortSignal }),
      ),
    sign: (request, signer, signal) =>
      bounded('signing', signal, () => sign(request, signer, options)),
  };
}

async function sign(
  request: Request,
  signer: Signer,
  options: AwsOptions,
): Promise<Request['headers']> {
  const [providers, { SignatureV4 }, { Sha256 }] = await Promise.all([
    import('@aws-sdk/credential-providers'),
    import('@smithy/signature-v4'),
    import('@aws-crypto/sha256-js'),
  ]);
  const region = signer.region || options.region;
  if (!region) throw new Error('there is no region: give sigv4 one, or set AWS_REGION');
  if (signer.profile && options.credentials)
    throw new Error("sigv4 cannot name a profile here: this cluster's analyses use its own role");
  const own =
    options.credentials ??
    providers.fromNodeProviderChain({
      profile: signer.profile || undefined,
      clientConfig: { requestHandler: options.requestHandler },
    });
  const credentials = signer.roleArn
    ? providers.fromTemporaryCredentials({
        masterCredentials: own,
        params: { RoleArn: signer.roleArn, RoleSessionName: 'sluice-analysis' },
        clientConfig: { ...options, region },
      })
    : own;
  const { url, method, body } = request;
  const signed = await new SignatureV4({
    service: 'aps',
    region,
    credentials,
    sha256: Sha256,
  }).sign({
    method,
    protocol: url.protocol,
    hostname: url.hostname,
    path: url.pathname,
    query: Object.fromEntries(url.searchParams),
    headers: { ...request.headers, host: url.host },
    body,
  });
  return signed.headers;
}

/** The SDK's signal ends a request, but not the search for credentials before it. */
async function bounded<Result>(
  what: string,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await new Promise<Result>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(new Error('it took too long')));
      work().then(resolve, reject);
    });
  } catch (error) {
    // A signature error goes on to quote the request, with its session token.
    const [cause] = (error instanceof Error ? error.message || error.name : String(error)).split(
      '\n',
    );
    throw new RequestFailed(`${what} failed: ${cause}`);
  }
}
