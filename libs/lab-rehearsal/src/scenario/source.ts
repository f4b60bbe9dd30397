// A scenario file as it is written, so that each mistake in it can be given its line.
import {
  formatFinding,
  hasErrors,
  loadManifestFiles,
  readDocuments,
  type ManifestDocument,
  type Position,
} from '@sluice/manifest';
import { messageOf } from '@sluice/util';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { isNode, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';

export class InvalidScenario extends Error {
  /** Each names its file and line. */
  constructor(readonly problems: readonly string[]) {
    super(problems.join('\n'));
  }
}

export type Path = readonly PropertyKey[];

export interface Source {
  readonly file: string;
  readonly value: unknown;
  locate(path: Path): Position;
}

export async function readSource(file: string): Promise<Source> {
  return parse(file, await readText(file, (message) => `error: ${message}`));
}

export const nameOf = ({ file }: Source): string =>
  basename(file).replace(/(\.scenario)?\.(ya?ml|json)$/, '');

export function validated<Fields>(source: Source, schema: z.ZodType<Fields>): Fields {
  const { data, error } = schema.safeParse(source.value);
  if (error) throw new InvalidScenario(error.issues.flatMap((issue) => explain(source, issue)));
  return data;
}

/** A file that the scenario names at `at`. */
export async function readManifest(
  source: Source,
  at: Path,
  name: string,
): Promise<{ path: string; text: string; documents: readonly ManifestDocument[] }> {
  const path = isAbsolute(name) ? name : join(dirname(source.file), name);
  const text = await readText(path, (message) => problem(source, at, message));
  const { documents, findings } = readDocuments(text, path);
  if (hasErrors(findings)) throw new InvalidScenario(findings.map(formatFinding));
  return { path, text, documents };
}

export function withLines<Step>(
  source: Source,
  script: readonly Step[],
): { step: Step; line: number }[] {
  return script.map((step, index) => ({ step, line: source.locate(['script', index]).line }));
}

async function readText(path: string, describe: (message: string) => string): Promise<string> {
  try {
    const [first] = await loadManifestFiles([path]);
    if (!first || first.file !== join(path)) throw new Error(`${path}: expected a file`);
    return first.text;
  } catch (error) {
    throw new InvalidScenario([describe(messageOf(error))]);
  }
}

function parse(file: string, text: string): Source {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const at = (offset = 0): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: Math.max(1, line), column: Math.max(1, col) };
  };
  const locate = (path: Path): Position => {
    const node: unknown = document.getIn(path, true);
    return isNode(node) || path.length === 0
      ? at(isNode(node) ? node.range?.[0] : 0)
      : locate(path.slice(0, -1));
  };
  const [fault] = document.errors;
  try {
    if (fault) throw fault;
    return { file, value: document.toJS(), locate };
  } catch (error) {
    const message = `not valid YAML: ${messageOf(error)}`;
    throw new InvalidScenario([
      formatFinding({ severity: 'error', ...at(fault?.pos[0]), field: '', message }),
    ]);
  }
}

export function problem(source: Source, path: Path, message: string): string {
  const field = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return formatFinding({
    severity: 'error',
    ...source.locate(path),
    field: field.join('').slice(1),
    message,
  });
}

function explain(source: Source, issue: z.core.$ZodIssue): string[] {
  if (issue.code !== 'unrecognized_keys') return [problem(source, issue.path, issue.message)];
  return issue.keys.map((key) => problem(source, [...issue.path, key], 'unknown field'));
}
