import * as ohm from 'ohm-js';
import { arityOf, PREDICATES } from './functions';
import { GRAMMAR } from './grammar';
import type { Node } from './tree';
import { ExprError, type Value } from './value';

const LONGEST = 2048;
const DEEPEST = 16;

const CONSTANTS = new Map<string, Value>([
  ['true', true],
  ['false', false],
  ['nil', null],
]);
const SPELLINGS = new Map(Object.entries({ or: '||', and: '&&', not: '!', '^': '**' }));
const ESCAPES = new Map(Object.entries({ n: '\n', t: '\t', r: '\r' }));
const ELEMENT: Node = { kind: 'variable', name: '#' };

let reader: { grammar: ohm.Grammar; semantics: ohm.Semantics } | undefined;

/** Throws `ExprError` for bad syntax, an unknown name, or a text past the limits. */
export function parse(text: string): Node {
  checkSize(text);
  const { grammar, semantics } = (reader ??= buildReader());
  try {
    const match = grammar.match(text);
    if (match.failed()) {
      throw new ExprError(
        `there is a syntax error at character ${match.getRightmostFailurePosition() + 1}`,
      );
    }
    const node = tree(semantics(match));
    checkNames(node, false);
    return node;
  } catch (error) {
    throw error instanceof RangeError ? new ExprError('it has too many operators in a row') : error;
  }
}

function checkSize(text: string): void {
  if (text.length > LONGEST) throw new ExprError(`it may have ${LONGEST} characters at most`);
  let depth = 0;
  for (const character of text) {
    if (')]}'.includes(character)) depth = Math.max(0, depth - 1);
    if ('([{'.includes(character) && ++depth > DEEPEST) {
      throw new ExprError(`it may nest ${DEEPEST} brackets at most`);
    }
  }
}

function checkNames(node: Node, inPredicate: boolean): void {
  if (node.kind === 'variable' && node.name !== 'result' && !(inPredicate && node.name === '#')) {
    throw new ExprError(`${node.name} is not known here: the only variable is result`);
  }
  if (node.kind === 'call') {
    const arity = arityOf(node.name);
    if (!arity) throw new ExprError(`there is no function ${node.name}`);
    if (node.of.length < arity[0] || node.of.length > arity[1]) {
      throw new ExprError(`${node.name} does not take ${node.of.length} arguments`);
    }
  }
  const asks = node.kind === 'call' && PREDICATES.has(node.name);
  node.of?.forEach((part, index) => checkNames(part, inPredicate || (asks && index === 1)));
}

const tree = (syntax: ohm.Dict): Node => (syntax['tree'] as () => Node).call(syntax);
const literal = (value: Value): Node => ({ kind: 'literal', value });
const items = (list: ohm.Node): Node[] => list.asIteration().children.map(tree);
const optional = ({ children: [child] }: ohm.Node): Node => (child ? tree(child) : literal(null));

function operator(written: string, ...of: Node[]): Node {
  return { kind: 'operator', name: SPELLINGS.get(written) ?? written, of };
}

function binary(left: ohm.Node, sign: ohm.Node, right: ohm.Node): Node {
  return operator(sign.sourceString, tree(left), tree(right));
}

function unary(sign: ohm.Node, operand: ohm.Node): Node {
  return operator(sign.sourceString, tree(operand));
}

/** `a < b < c` is `a < b && b < c`. */
function chain(first: ohm.Node, signs: ohm.Node, others: ohm.Node): Node {
  const operands = [first, ...others.children].map(tree);
  // An operand in the middle is used twice, so chains within chains would double at each level.
  if (operands.length > 3) throw new ExprError('it may chain two comparisons at most');
  const links = signs.children.map(({ sourceString }, index) => {
    const name = sourceString.replace(/^not\s*/, '');
    const link = operator(name, ...operands.slice(index, index + 2));
    return name === sourceString ? link : operator('!', link);
  });
  return links.reduce((left, right) => operator('&&', left, right));
}

function unquote(written: string): string {
  const text = written.slice(1, -1);
  if (written.startsWith('`')) return text;
  return text.replace(/\\(.)/g, (_, character: string) => ESCAPES.get(character) ?? character);
}

/* eslint-disable @typescript-eslint/no-unused-vars -- Ohm checks that an action names every part. */
function buildReader(): NonNullable<typeof reader> {
  const grammar = ohm.grammar(GRAMMAR);
  const semantics = grammar.createSemantics().addOperation<Node>('tree()', {
    Exp_pipe(input, _bar, call) {
      const [name, , list] = call.children as [ohm.Node, ohm.Node, ohm.Node];
      return { kind: 'call', name: name.sourceString, of: [tree(input), ...items(list)] };
    },
    Choice_ternary: (test, _if, yes, _else, no) => operator('?:', ...[test, yes, no].map(tree)),
    Or_binary: binary,
    And_binary: binary,
    Comparison_chain: chain,
    Range_binary: binary,
    Sum_binary: binary,
    Negation_unary: unary,
    Product_binary: binary,
    Signed_unary: unary,
    Power_binary: binary,
    Fallback_binary: binary,
    Access_field: (of, dot, name) =>
      operator(dot.sourceString, tree(of), literal(name.sourceString)),
    Access_index: (of, safely, _open, index, _close) =>
      operator(safely.numChildren ? '?.' : '.', tree(of), tree(index)),
    Access_slice: (of, _open, from, _colon, to, _close) =>
      operator('[:]', tree(of), optional(from), optional(to)),
    Primary_group: (_open, inner, _close) => tree(inner),
    Primary_predicate: (_open, inner, _close) => tree(inner),
    Primary_list: (_open, list, _comma, _close) => operator('[]', ...items(list)),
    Primary_field: (_dot, name) => operator('.', ELEMENT, literal(name.sourceString)),
    Primary_element: (_sign) => ELEMENT,
    Primary_name: ({ sourceString: name }) =>
      CONSTANTS.has(name) ? literal(CONSTANTS.get(name) ?? null) : { kind: 'variable', name },
    Call: (name, _open, list, _close) => ({
      kind: 'call',
      name: name.sourceString,
      of: items(list),
    }),
    number(_mantissa, _e, _sign, _digits) {
      return literal(Number(this.sourceString.replaceAll('_', '')));
    },
    string: ({ sourceString }) => literal(unquote(sourceString)),
  });
  return { grammar, semantics };
}
