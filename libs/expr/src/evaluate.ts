import { FUNCTIONS, PREDICATES, type Surroundings } from './functions';
import { OPERATORS } from './operators';
import type { Node } from './tree';
import { asBoolean, asList, Budget, ExprError, type Value } from './value';

/** Throws `ExprError` if the expression does not fit the result, or takes too long. */
export function evaluate(root: Node, result: Value, surroundings: Surroundings): Value {
  const budget = new Budget();

  function noted(operator: string, value: Value): Value {
    if (operator === '.' || operator === '?.') surroundings.onRead?.(value);
    return value;
  }

  function valueOf(node: Node | undefined, element: Value): Value {
    if (!node) throw new Error('the parser let an operand go missing');
    budget.spend(1);
    if (node.kind === 'literal') return node.value;
    if (node.kind === 'variable') return node.name === '#' ? element : result;
    const part = (index: number): Value => valueOf(node.of[index], element);
    const parts = (): Value[] => node.of.map((_, index) => part(index));
    if (node.name === '&&') return asBoolean(part(0)) && asBoolean(part(1));
    if (node.name === '||') return asBoolean(part(0)) || asBoolean(part(1));
    if (node.name === '??') return part(0) ?? part(1);
    if (node.name === '?:') return part(asBoolean(part(0)) ? 1 : 2);
    const operator = OPERATORS.get(node.name);
    if (operator) return noted(node.name, operator(parts(), budget));
    const predicate = PREDICATES.get(node.name);
    if (predicate) return predicate(asList(part(0)), (item) => valueOf(node.of[1], item));
    const [, builtin] = FUNCTIONS.get(node.name) ?? [];
    if (!builtin) throw new Error(`the parser let ${node.name} through`);
    const values = parts();
    for (const value of values) budget.scan(value);
    return builtin(values, surroundings);
  }

  try {
    return valueOf(root, null);
  } catch (error) {
    throw error instanceof RangeError
      ? new ExprError('it, or the result, nests too deeply')
      : error;
  }
}
