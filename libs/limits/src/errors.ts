/** The caller has as much under way as one caller may. */
export class OverQuota extends Error {}

/** The server has no room for the work now. A later try may succeed. */
export class Overloaded extends Error {}

/** The input takes more time or memory than any may. A later try will fail too. */
export class TooCostly extends Error {}
