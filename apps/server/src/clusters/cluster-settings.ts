// The `clusters` of SLUICE_CONFIG, and the default cluster in the same shape.
import type { ListedCluster } from '@sluice/application';
import { DEFAULT_CLUSTER } from '@sluice/domain';
import { z } from 'zod';

/** Each has its own watches, connections and share of the passes. */
const MOST_CLUSTERS = 50;
const ROLE_ARN = /^arn:aws[a-z-]*:iam::(\d{12}):role\/.+$/;

const text = z.string().min(1);
const label = z
  .string()
  .regex(
    /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/,
    'must be up to 63 lower-case letters, digits and "-"',
  );
const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

const entry = z
  .strictObject({
    name: label.refine(
      (name) => name !== DEFAULT_CLUSTER,
      "is the name of the server's own cluster, which is not listed here",
    ),
    kubeconfig: text.optional(),
    context: text.optional(),
    eks: z
      .strictObject({
        name: z.string().regex(/^[A-Za-z0-9][\w-]{0,99}$/, "must be an EKS cluster's name"),
        endpoint: z.url({ protocol: /^https$/, error: 'must be an https URL' }),
        certificateAuthority: z.base64('must be base64, as EKS gives it').min(1),
      })
      .optional(),
    namespaces: z
      .array(
        z.union([z.literal('*'), label], 'must be a namespace, or *'),
        'must list namespaces, or *',
      )
      .min(1),
    aws: z
      .strictObject({
        region: z
          .string()
          .regex(/^[a-z0-9-]+$/, 'must be a region, such as eu-west-1')
          .optional(),
        roleArn: z.string().regex(ROLE_ARN, "must be a role's ARN").optional(),
        externalId: text.optional(),
        endpoint: httpUrl.optional(),
      })
      .refine(({ externalId, roleArn }) => !externalId || roleArn, 'externalId needs roleArn')
      .default({}),
    prometheusAddress: httpUrl.optional(),
    sharedWebhookSecrets: z.boolean().default(false),
  })
  // With neither, a client would settle for the server's own cluster.
  .refine(({ kubeconfig, eks }) => !kubeconfig !== !eks, 'needs kubeconfig or eks, and not both')
  // A file's current context is changed by whoever adds a cluster to it.
  .refine(
    ({ kubeconfig, context }) => !kubeconfig === !context,
    'needs kubeconfig and context together',
  )
  .refine(({ eks, aws }) => !eks || aws.region, 'eks needs aws.region')
  .transform(({ namespaces, ...rest }) => ({
    ...rest,
    namespaces: namespaces.includes('*') ? undefined : namespaces,
  }));

export const clusterEntries = z.array(entry).max(MOST_CLUSTERS);
export type ClusterEntry = z.output<typeof entry>;

export interface ClusterSettings extends Omit<ClusterEntry, keyof ListedCluster>, ListedCluster {
  /** Equal for the clusters that share a budget of calls to AWS. Absent: the default cluster's. */
  readonly budget?: string | undefined;
}

/**
 * Gives each cluster its region and its budget. `account` is that of the server's own credentials. While
 * that is unknown, any role may be in it, so a region in which they are used has one budget.
 */
export function withBudgets(
  own: ClusterSettings,
  entries: readonly ClusterEntry[],
  account: string | undefined,
): readonly ClusterSettings[] {
  const all = [own, ...entries].map((each) => ({
    ...each,
    aws: { ...each.aws, region: each.aws.region ?? own.aws.region },
  }));
  const budgetOf = ({ aws: { region, roleArn } }: ClusterSettings): string => {
    const mayBeOwn = !account && all.some(({ aws }) => !aws.roleArn && aws.region === region);
    return `${mayBeOwn ? '' : (accountOf(roleArn) ?? account)}/${region}`;
  };
  return all.map((each) => {
    const budget = budgetOf(each);
    return { ...each, budget: budget === budgetOf(own) ? undefined : budget };
  });
}

export function accountOf(roleArn: string | undefined): string | undefined {
  return ROLE_ARN.exec(roleArn ?? '')?.[1];
}
