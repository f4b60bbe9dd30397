export { evaluate } from './evaluate';
export { parse } from './parse';
export { compilePattern } from './pattern';
export { nodesOf, type Node } from './tree';
export { ExprError, type Value } from './value';
