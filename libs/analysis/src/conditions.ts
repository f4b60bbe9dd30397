import type { Measurement } from '@sluice/domain';
import { evaluate, ExprError, nodesOf, parse, type Node, type Value } from '@sluice/expr';
import type { MetricFields } from '@sluice/manifest';
import { parseDuration } from '@sluice/manifest-core';

type Conditions = Pick<MetricFields, 'successCondition' | 'failureCondition'>;

/** For each lack of evidence, the ways in which a condition shows that its author has thought of it. */
const GUARDS = {
  NaN: (node: Node) => 'name' in node && node.name === 'isNaN',
  empty: (node: Node) =>
    node.kind === 'literal'
      ? node.value === null || node.value === ''
      : ['len', 'isNil', 'default', '??'].includes(node.name) ||
        (node.name === '[]' && node.of?.length === 0),
};

/** Argo's table of outcomes, except that passing needs evidence. `evidence` is the data in `result`. */
export function assess(
  conditions: Conditions,
  result: Value,
  evidence: Value,
  now: number,
): Measurement {
  const [success, failure] = [conditions.successCondition, conditions.failureCondition].map(
    (text) => (text ? parse(text) : undefined),
  );
  // A field that is missing is as little evidence as a result that is.
  const read = new Set<Value>();
  const onRead = (value: Value): void => void (value !== '' && read.add(value));
  const holds = (condition: Node | undefined, name: string): boolean | undefined => {
    try {
      const value = condition && evaluate(condition, result, { now, parseDuration, onRead });
      if (value === undefined || typeof value === 'boolean') return value;
      throw new ExprError('it is neither true nor false');
    } catch (error) {
      throw error instanceof ExprError ? new ExprError(`${name}: ${error.message}`) : error;
    }
  };
  const [succeeded, failed] = [
    holds(success, 'successCondition'),
    holds(failure, 'failureCondition'),
  ];
  if (failed) return { verdict: 'Failed', message: `${conditions.failureCondition} holds` };
  if (succeeded === false) {
    return {
      verdict: failure ? 'Inconclusive' : 'Failed',
      message: `${conditions.successCondition} does not hold`,
    };
  }
  const nodes = [success, failure].flatMap((condition) => (condition ? nodesOf(condition) : []));
  const lack = [evidence, ...read].flatMap(lacksOf).find((each) => !nodes.some(GUARDS[each]));
  if (!lack) return { verdict: 'Successful' };
  return {
    verdict: 'Inconclusive',
    message: `the result is ${lack}, and no condition says that this passes`,
  };
}

function lacksOf(evidence: Value): (keyof typeof GUARDS)[] {
  const items: readonly Value[] = Array.isArray(evidence) ? evidence : [evidence];
  const isEmpty = (item: Value): boolean =>
    item === null || item === '' || (typeof item === 'object' && Object.keys(item).length === 0);
  const hasNaN = items.flat().some((item) => Number.isNaN(item) || item === 'NaN');
  return [
    ...(hasNaN ? ['NaN' as const] : []),
    ...(items.length === 0 || items.some(isEmpty) ? ['empty' as const] : []),
  ];
}
