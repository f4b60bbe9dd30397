import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

export interface Paging {
  readonly cursor: string | undefined;
  /** The cursors that led here. */
  readonly trail: readonly string[];
  readonly follow: (trail: readonly string[]) => void;
}

/** Starts from the first page whenever `filter` changes. */
export function usePaging(filter: object): Paging {
  const key = JSON.stringify(filter);
  const [paged, setPaged] = useState({ key, trail: [] as readonly string[] });
  if (paged.key !== key) setPaged({ key, trail: [] });
  const trail = paged.key === key ? paged.trail : [];
  return { cursor: trail.at(-1), trail, follow: (next) => setPaged({ key, trail: next }) };
}

export function Pager({ paging, next }: { paging: Paging; next?: string }): VNode | null {
  const { trail, follow } = paging;
  if (trail.length === 0 && !next) return null;
  const turn = (to: readonly string[]): void => {
    follow(to);
    scrollTo(0, 0);
  };
  return (
    <nav class="pager" aria-label="Pages">
      <button disabled={trail.length === 0} onClick={() => turn(trail.slice(0, -1))}>
        Previous
      </button>
      <span class="muted">Page {trail.length + 1}</span>
      <button
        disabled={!next}
        onClick={() => next && next !== paging.cursor && turn([...trail, next])}
      >
        Next
      </button>
    </nav>
  );
}
