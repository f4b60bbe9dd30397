// Measurements and conditions as numbers, so that one can be drawn against the other.
import { ExprError, nodesOf, parse, type Node } from '@sluice/expr';

const ORDERINGS = ['<', '<=', '>', '>='];

/** The numbers that conditions compare a result with. A check of its length is no threshold. */
export function thresholdsOf(conditions: readonly (string | undefined)[]): number[] {
  const isLength = (node: Node): boolean => node.kind === 'call' && node.name === 'len';
  const found = conditions
    .flatMap(nodesIn)
    .filter((node) => node.kind === 'operator' && ORDERINGS.includes(node.name))
    .flatMap(({ of = [] }) => (of.some(isLength) ? [] : of))
    .flatMap((node) =>
      node.kind === 'literal' && typeof node.value === 'number' ? node.value : [],
    );
  return [...new Set(found)];
}

/** A condition that had a secret in it is masked, and may no longer parse. */
function nodesIn(condition: string | undefined): Node[] {
  try {
    return condition ? nodesOf(parse(condition)) : [];
  } catch (error) {
    if (error instanceof ExprError) return [];
    throw error;
  }
}

/** A number, or a list of just one. */
export function numberIn(value = ''): number | undefined {
  const number = Number(/^\[?"?([-+.\de]+)"?\]?$/i.exec(value)?.[1]);
  return Number.isFinite(number) ? number : undefined;
}
