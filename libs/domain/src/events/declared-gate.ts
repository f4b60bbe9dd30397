// The gates that a spec may have. Frozen: see events.ts.

/** One that people write down: on a Rollout, on a stage, or in the installation's config. */
export type DeclaredGate = Placed &
  (
    | { readonly kind: 'window'; readonly windows: readonly TimeWindow[] }
    | { readonly kind: 'approval'; readonly approvals: number }
    | { readonly kind: 'cap'; readonly limit: number; readonly per: CapScope }
    | { readonly kind: 'dependency'; readonly upstream: Upstream; readonly soakMs: number }
  );

export interface Placed {
  readonly name: string;
  /** A step, counted from 1. Absent: before the release starts. */
  readonly before?: number | 'promotion' | undefined;
}

/** It goes by the clock on the wall in its zone. One that ends no later than it begins runs past midnight. */
export interface TimeWindow {
  /** On which it begins. Monday is 0. */
  readonly days: readonly number[];
  /** Minutes after midnight. */
  readonly from: number;
  readonly to: number;
  readonly timeZone: string;
}

export type CapScope = 'namespace' | 'cluster' | 'installation';

/** With no namespace or no name, it has that of the rollout which waits. */
export type Upstream = Readonly<
  Partial<Record<'cluster' | 'namespace' | 'name', string | undefined>>
>;
