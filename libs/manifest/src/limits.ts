const MiB = 1024 * 1024;

export const LIMITS = {
  /** Of one file. The Kubernetes API server takes no larger request. */
  bytes: 3 * MiB,
  /** Keys, values, punctuation and runs of space in one file. */
  tokens: 1_000_000,
  depth: 64,
  /** What the aliases of one file may add to it. */
  aliasBytes: 1 * MiB,
  /** Of one reading. The rest are counted. */
  findings: 1000,
  /** The pods that a Rollout may ask for. One slip of the finger must not flood a cluster. */
  replicas: 10_000,
  /** How many times the Rollout's own size a `setCanaryScale` weight may ask for. */
  canaryScale: 10,
  /** The templates of one experiment, and its analyses. */
  experimentParts: 10,
  /** Of one Rollout or stage, and the windows of one gate. */
  gates: 20,
  stages: 50,
  /** The rollouts of one train. */
  members: 500,
} as const;

export const PAST_LIMIT = {
  bytes: `the file is larger than the limit of ${LIMITS.bytes / MiB} MiB`,
  tokens: `the file has more than the limit of ${LIMITS.tokens} YAML tokens`,
  depth: `nesting is deeper than the limit of ${LIMITS.depth} levels`,
  aliasBytes: `aliases expand to more than the limit of ${LIMITS.aliasBytes / MiB} MiB`,
} as const;
