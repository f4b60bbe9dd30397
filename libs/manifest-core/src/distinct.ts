import { quote, type Path, type Report } from './report';

export type Named = readonly [path: Path, name: string | undefined];

/** Reports each name that an earlier entry already has. */
export function checkDistinct(entries: readonly Named[], why: string, report: Report): void {
  const seen = new Set<string>();
  for (const [path, name] of entries) {
    if (!name) continue;
    if (seen.has(name)) report.error(path, `${quote(name)} is used twice: ${why}`);
    seen.add(name);
  }
}
