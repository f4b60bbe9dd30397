import { JSONPathEnvironment, type JSONPathQuery } from 'json-p3';

const LONGEST = 256;

const environment = new JSONPathEnvironment();
// These two would run a template's regular expression on an engine that backtracks.
for (const name of ['match', 'search']) environment.functionRegister.delete(name);

/** Reads Kubernetes' `{.a.b}` or `{$.a.b}`. Undefined if it is not one path that is cheap to follow. */
export function compileJsonPath(written: string): JSONPathQuery | undefined {
  const inner = /^\s*\{\s*\$?(.*?)\s*\}\s*$/s.exec(written.slice(0, LONGEST))?.[1];
  if (inner === undefined || written.length > LONGEST) return undefined;
  // A second descent, a second root, or several selectors in one step would multiply the work.
  const unquoted = inner.replace(/"[^"]*"|'[^']*'/g, '');
  if (unquoted.split('..').length > 2 || /[$,]/.test(unquoted)) return undefined;
  const path = inner
    .replace(/^\.(?=$|\[)/, '')
    .replace(/\.((?:[\w-]+\\\.)+[\w/-]+)/g, (_, key: string) => `["${key.replaceAll('\\', '')}"]`);
  try {
    return environment.compile(`$${path}`);
  } catch {
    return undefined;
  }
}
