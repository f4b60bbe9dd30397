// Routes live in the fragment, so the server has one page to serve and never sees them.
import { useEffect, useRef, useState } from 'preact/hooks';

export type Params = Readonly<Record<string, string | undefined>>;

export interface Route {
  readonly path: string;
  readonly params: Params;
}

/** Browsers refuse to rewrite the address as often as a slider moves. */
const ADDRESS_DELAY_MS = 150;

function parseRoute(fragment: string): Route {
  const [, path = '', query] = /^#?(\/[^?]*)?\??(.*)$/s.exec(fragment) ?? [];
  return { path: path || '/', params: Object.fromEntries(new URLSearchParams(query)) };
}

export function hrefOf(path: string, params: Params = {}): string {
  const given = Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length > 0 ? `#${path}?${new URLSearchParams(given).toString()}` : `#${path}`;
}

/** A version or a time, which the server reads. In an address, the + of a time zone is a space. */
export function momentIn({ at }: Params): string | undefined {
  return at?.replace(/ (?=\d\d:\d\d$)/, '+') || undefined;
}

/** What a page is given: its route, and a way to change some parameters with no new history entry. */
export interface PageProps extends Route {
  readonly setParams: (changes: Params) => void;
}

/** A token in the fragment goes to `onToken`, and never stays in the address. */
export function useRoute(onToken: (token: string) => void): [Route, PageProps['setParams']] {
  const read = (): Route => {
    const { path, params } = parseRoute(location.hash);
    const { token, ...rest } = params;
    if (token !== undefined) history.replaceState(null, '', hrefOf(path, rest));
    if (token) onToken(token);
    return { path, params: rest };
  };
  const [route, setRoute] = useState(read);
  const latest = useRef(route);
  const rewrite = useRef<ReturnType<typeof setTimeout>>(undefined);
  const show = (next: Route): void => {
    clearTimeout(rewrite.current);
    setRoute((latest.current = next));
  };
  useEffect(() => {
    const follow = (): void => show(read());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  // Nothing else rewrites the address, since a rewrite cancels a Back that is under way.
  const setParams = (changes: Params): void => {
    const { path } = latest.current;
    const params = { ...latest.current.params, ...changes };
    const from = location.hash;
    show({ path, params });
    rewrite.current = setTimeout(() => {
      if (location.hash === from) history.replaceState(null, '', hrefOf(path, params));
    }, ADDRESS_DELAY_MS);
  };
  return [route, setParams];
}
