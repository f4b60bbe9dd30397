export type Path = readonly (string | number)[];

/** An error refuses the manifest. A warning does not. */
export type Severity = 'error' | 'warning';

/** What is wrong with an object, wherever it came from. */
export interface Problem {
  readonly severity: Severity;
  /** Such as `spec.strategy.canary.steps[2]`. Empty for the document as a whole. */
  readonly field: string;
  readonly message: string;
}

/** A user's text, short enough for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 100 ? `${text.slice(0, 100)}...` : text);
}

export function formatField(path: Path): string {
  const segments = path.map((key, index) => {
    if (typeof key === 'number') return `[${key}]`;
    if (!/^[A-Za-z_][\w-]{0,99}$/.test(key)) return `[${quote(key)}]`;
    return index === 0 ? key : `.${key}`;
  });
  return segments.join('');
}

interface Remark {
  readonly severity: Severity;
  readonly path: Path;
  readonly message: string;
}

/** Collects the problems of one object. */
export class Report {
  readonly remarks: Remark[] = [];
  private readonly malformedFields = new Set<string>();
  private readonly malformedParents = new Set<string>();

  /** An error that leaves the field unreadable. Rules then keep quiet about that field. */
  malformed(path: Path, message: string): void {
    if (this.malformedFields.has(formatField(path))) return;
    this.remarks.push({ severity: 'error', path, message });
    this.malformedFields.add(formatField(path));
    for (const parent of parentsOf(path)) this.malformedParents.add(parent);
  }

  /** Whether the field, all that is in it and all that it is in could be read. */
  readable(path: Path): boolean {
    const field = formatField(path);
    return (
      !this.malformedParents.has(field) &&
      [field, ...parentsOf(path)].every((other) => !this.malformedFields.has(other))
    );
  }

  error(path: Path, message: string): void {
    if (this.readable(path)) this.remarks.push({ severity: 'error', path, message });
  }

  warn(path: Path, message: string): void {
    if (this.readable(path)) this.remarks.push({ severity: 'warning', path, message });
  }

  get problems(): Problem[] {
    return this.remarks.map(({ severity, path, message }) => ({
      severity,
      field: formatField(path),
      message,
    }));
  }

  get failed(): boolean {
    return this.remarks.some(({ severity }) => severity === 'error');
  }
}

function parentsOf(path: Path): string[] {
  return path.map((_, length) => formatField(path.slice(0, length)));
}
