// AWS's limits on what a listener rule matches. Past them the controller deploys nothing more.
const MOST_IN_A_CONDITION = 3;
const MOST_IN_A_RULE = 5;

export function whyTooManyFor(header: string, values: number): string | undefined {
  return values > MOST_IN_A_CONDITION
    ? `has ${values} values for ${header}, and an ALB takes ${MOST_IN_A_CONDITION}`
    : undefined;
}

export function whyTooManyValues(values: number): string | undefined {
  return values > MOST_IN_A_RULE
    ? `has ${values} values with its host and path, and an ALB's rule takes ${MOST_IN_A_RULE}`
    : undefined;
}
