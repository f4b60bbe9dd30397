import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import { z } from 'zod';
import { type Elbv2Action, type Elbv2Client, Elbv2Error } from './client';

/** What is left out comes from the SDK's usual sources: AWS_REGION, a pod's role and so on. */
export interface Elbv2Options {
  readonly region?: string;
  readonly endpoint?: string;
  readonly credentials?: aws.ElasticLoadBalancingV2ClientConfig['credentials'];
  /** Its calls to STS go through this too. */
  readonly requestHandler?: aws.ElasticLoadBalancingV2ClientConfig['requestHandler'];
  /** For one call, its credentials included. Default 5 s. */
  readonly timeoutMs?: number;
  /** Told as each call ends. */
  readonly onCall?: (action: Elbv2Action, failure?: Elbv2Error) => void;
}

type Sdk = aws.ElasticLoadBalancingV2;

/** Loads the SDK on the first call, so that a cluster with no ALB needs nothing of AWS. */
export function connectElbv2({
  timeoutMs = 5000,
  onCall,
  ...config
}: Elbv2Options = {}): Elbv2Client {
  let loading: Promise<Sdk> | undefined;
  const load = async (): Promise<Sdk> => {
    const { ElasticLoadBalancingV2 } = await import('@aws-sdk/client-elastic-load-balancing-v2');
    // A retry would spend tokens that the shared budget has not counted.
    return new ElasticLoadBalancingV2({ ...config, maxAttempts: 1 });
  };

  async function call<Output extends object>(
    action: Elbv2Action,
    send: (sdk: Sdk, options: { abortSignal: AbortSignal }) => Promise<Output>,
  ): Promise<Output> {
    const sdk = await (loading ??= load());
    const abortSignal = AbortSignal.timeout(timeoutMs);
    try {
      // The signal ends the request, but not the search for credentials before it.
      const output = await new Promise<Output>((resolve, reject) => {
        abortSignal.addEventListener('abort', reject);
        send(sdk, { abortSignal }).then(resolve, reject);
      });
      onCall?.(action);
      return output;
    } catch (error) {
      const [code, cause] = abortSignal.aborted
        ? ['Unreachable', `no reply in ${timeoutMs} ms`]
        : classify(error);
      const failure = new Elbv2Error(code, `ELBv2 ${action} failed (${code}): ${cause}`);
      onCall?.(action, failure);
      throw failure;
    }
  }

  return {
    describeTargetGroups: (input) =>
      call('DescribeTargetGroups', (sdk, options) => sdk.describeTargetGroups(input, options)),
    describeListeners: (input) =>
      call('DescribeListeners', (sdk, options) => sdk.describeListeners(input, options)),
    describeRules: (input) =>
      call('DescribeRules', (sdk, options) => sdk.describeRules(input, options)),
    describeTargetHealth: (input) =>
      call('DescribeTargetHealth', (sdk, options) => sdk.describeTargetHealth(input, options)),
  };
}

// The SDK renames errors after its classes; the code that AWS sent is kept beside the name.
const refusal = z.object({ Error: z.object({ Code: z.string() }) });

function classify(error: unknown): [code: string, cause: string] {
  if (!(error instanceof Error)) return ['Unreachable', String(error)];
  const code = refusal.safeParse(error).data?.Error.Code;
  // A signature error goes on to quote the request, with its session token.
  const [cause = ''] = error.message.split('\n');
  if (code) return [code, cause];
  if (error.name === 'CredentialsProviderError') {
    return ['MissingCredentials', `no AWS credentials: give Sluice a role or keys (${cause})`];
  }
  if (/region is missing/i.test(cause)) return ['MissingRegion', 'no AWS region: set AWS_REGION'];
  return ['Unreachable', cause || error.name];
}
