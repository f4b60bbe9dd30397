import type { VNode } from 'preact';
import { hrefOf, type Params, type Route } from '../route';

export interface Paging {
  /** From 1. */
  readonly page: number;
  readonly cursor: string | undefined;
  /** The address of the page before, and of the one that a reply's `nextCursor` leads to. */
  readonly previous: string | undefined;
  readonly next: (cursor: string) => string;
}

/** Goes with each change of a filter. */
export const FIRST_PAGE: Params = { page: undefined, cursors: undefined };

/** For a list whose cursor counts the items before the page. */
export function pagingByOffset({ path, params }: Route, size: number): Paging {
  const page = /^[1-9]\d{0,5}$/.test(params.page ?? '') ? Number(params.page) : 1;
  const href = (to: number): string =>
    hrefOf(path, { ...params, page: to > 1 ? String(to) : undefined });
  return {
    page,
    cursor: page > 1 ? String((page - 1) * size) : undefined,
    previous: page > 1 ? href(page - 1) : undefined,
    next: () => href(page + 1),
  };
}

/** For any other. The address has the cursors that led to the page, so new items do not shift it. */
export function pagingByCursor({ path, params }: Route): Paging {
  const cursors = params.cursors ? params.cursors.split('.') : [];
  const href = (to: readonly string[]): string =>
    hrefOf(path, { ...params, cursors: to.join('.') });
  return {
    page: cursors.length + 1,
    cursor: cursors.at(-1),
    previous: cursors.length > 0 ? href(cursors.slice(0, -1)) : undefined,
    next: (cursor) => href([...cursors, cursor]),
  };
}

interface Props {
  readonly paging: Paging;
  readonly query: { readonly data?: { readonly nextCursor?: string }; readonly isBehind: boolean };
}

export function Pager({ paging, query: { data, isBehind } }: Props): VNode | null {
  const next = !isBehind && data?.nextCursor ? paging.next(data.nextCursor) : undefined;
  // It stays while a page is being turned, or the focus would go with it.
  if (!paging.previous && !next && !(isBehind && data)) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <Turn label="Previous" to={paging.previous} />
      <span class="muted" aria-live="polite">
        Page {paging.page}
      </span>
      <Turn label="Next" to={next} />
    </nav>
  );
}

/** It is never `disabled`, which would take the focus away as well. */
function Turn({ label, to }: { label: string; to: string | undefined }): VNode {
  const turn = (): void => {
    if (!to) return;
    location.hash = to;
    scrollTo(0, 0);
  };
  return (
    <button aria-disabled={!to} onClick={turn}>
      {label}
    </button>
  );
}
