import { RE2JS } from 're2js';
import { ExprError } from './value';

const LONGEST_PATTERN = 256;
/** A counted repetition multiplies a short pattern's size. */
const LARGEST_PROGRAM = 2000;

export interface Pattern {
  /** The steps that a search takes for each character. */
  readonly size: number;
  isIn(text: string): boolean;
}

/** A regular expression as Go reads it, which never backtracks. */
export function compilePattern(source: string): Pattern {
  if (source.length > LONGEST_PATTERN) {
    throw new ExprError(`a pattern may have ${LONGEST_PATTERN} characters at most`);
  }
  let pattern: RE2JS;
  try {
    pattern = RE2JS.compile(source);
  } catch {
    throw new ExprError('the pattern is not a valid regular expression');
  }
  const size = pattern.programSize();
  if (size > LARGEST_PROGRAM) throw new ExprError('the pattern repeats too much');
  return { size, isIn: (text) => pattern.matcher(text).find() };
}
