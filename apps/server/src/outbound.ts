import { Egress, Proxies, sdkAgents, type AwsOptions } from '@sluice/analysis';
import type { Send } from '@sluice/util';

/** The ways out of the process, all through the environment's proxy. */
export interface Outbound {
  /** For the addresses in analysis templates. */
  readonly forTemplates: Send;
  /** For issuers and notifications, which the operator has chosen, and the list does not bind. */
  readonly forOperator: Send;
  readonly aws: AwsOptions;
}

export function outboundOf(env: NodeJS.ProcessEnv, allowed?: readonly string[]): Outbound {
  const proxies = new Proxies(env);
  return {
    forTemplates: new Egress({ proxies, allowed }).send,
    forOperator: new Egress({ proxies, isForOperator: true }).send,
    aws: {
      region: env['AWS_REGION'],
      endpoint: env['AWS_ENDPOINT_URL'],
      requestHandler: sdkAgents(proxies),
    },
  };
}
