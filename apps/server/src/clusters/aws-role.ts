// Signing in to AWS as a cluster's role, and to EKS with that. The SDK is loaded on first use.
import type { AwsOptions, Credentials } from '@sluice/analysis';
import { within } from '@sluice/util';
import type { ClusterSettings } from './cluster-settings';

/** A token that is signed with credentials stops working when they expire. */
const RENEW_BEFORE_MS = 300_000;
const TIMEOUT_MS = 10_000;

/** `own` is the server's. With no role, a cluster uses the server's credentials in its own region. */
export function awsOptionsOf({ aws }: Pick<ClusterSettings, 'aws'>, own: AwsOptions): AwsOptions {
  const options = {
    ...own,
    region: aws.region ?? own.region,
    endpoint: aws.endpoint ?? own.endpoint,
  };
  if (!aws.roleArn) return options;
  const params = { RoleArn: aws.roleArn, RoleSessionName: 'sluice', ExternalId: aws.externalId };
  const credentials = kept(async () => {
    const { fromTemporaryCredentials } = await import('@aws-sdk/credential-providers');
    const masterCredentials = await ownCredentials(own);
    return fromTemporaryCredentials({ params, masterCredentials, clientConfig: options })();
  });
  return { ...options, credentials };
}

/**
 * Makes what `aws eks get-token` prints: a presigned call of GetCallerIdentity, with the cluster's name
 * in a signed header. EKS makes that call to learn who is asking.
 */
export function eksTokens(cluster: string, options: AwsOptions): () => Promise<string> {
  const { region = '', credentials = kept(() => ownCredentials(options)) } = options;
  const hostname = `sts.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
  return async () => {
    const [{ SignatureV4 }, { Sha256 }] = await Promise.all([
      import('@smithy/signature-v4'),
      import('@aws-crypto/sha256-js'),
    ]);
    const signer = new SignatureV4({ service: 'sts', region, credentials, sha256: Sha256 });
    const { query = {} } = await signer.presign(
      {
        method: 'GET',
        protocol: 'https:',
        hostname,
        path: '/',
        query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
        headers: { host: hostname, 'x-k8s-aws-id': cluster },
      },
      // EKS takes a token for 15 minutes whatever this says, and old authenticators allow no more.
      { expiresIn: 60 },
    );
    const url = `https://${hostname}/?${new URLSearchParams(query as Record<string, string>).toString()}`;
    return `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
  };
}

async function ownCredentials({ requestHandler }: AwsOptions): Promise<Credentials> {
  const { fromNodeProviderChain } = await import('@aws-sdk/credential-providers');
  return fromNodeProviderChain({ clientConfig: { requestHandler } })();
}

/** Those who ask at once share one call. One that hangs is given up, or it would stop all later ones. */
function kept(obtain: () => Promise<Credentials>): () => Promise<Credentials> {
  let known: Credentials | undefined;
  let pending: Promise<Credentials> | undefined;
  return async () => {
    const renewAt = (known?.expiration?.getTime() ?? Infinity) - RENEW_BEFORE_MS;
    if (known && Date.now() < renewAt) return known;
    pending ??= within(TIMEOUT_MS, obtain()).finally(() => (pending = undefined));
    return (known = await pending);
  };
}
