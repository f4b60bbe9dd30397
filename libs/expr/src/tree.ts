import type { Value } from './value';

export type Node =
  | { readonly kind: 'literal'; readonly value: Value; readonly of?: undefined }
  /** `#` is the element that a predicate is asked about. */
  | { readonly kind: 'variable'; readonly name: string; readonly of?: undefined }
  | { readonly kind: 'call' | 'operator'; readonly name: string; readonly of: readonly Node[] };

/** A node and all that it is made of. */
export function nodesOf(node: Node): Node[] {
  return [node, ...(node.of ?? []).flatMap(nodesOf)];
}
