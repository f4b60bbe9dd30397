import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';

/** The read-only ELBv2 calls that Sluice makes: one request each, with no retry and no paging. */
export interface Elbv2Client {
  describeTargetGroups(
    input: aws.DescribeTargetGroupsInput,
  ): Promise<aws.DescribeTargetGroupsOutput>;
  describeListeners(input: aws.DescribeListenersInput): Promise<aws.DescribeListenersOutput>;
  describeRules(input: aws.DescribeRulesInput): Promise<aws.DescribeRulesOutput>;
  describeTargetHealth(
    input: aws.DescribeTargetHealthInput,
  ): Promise<aws.DescribeTargetHealthOutput>;
}

export const ELBV2_ACTIONS = [
  'DescribeTargetGroups',
  'DescribeListeners',
  'DescribeRules',
  'DescribeTargetHealth',
] as const;
export type Elbv2Action = (typeof ELBV2_ACTIONS)[number];

export class Elbv2Error extends Error {
  /** `code` is AWS's, such as `Throttling`, or `Unreachable` if no reply came. */
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  get isThrottle(): boolean {
    return this.code.startsWith('Throttling');
  }
}
