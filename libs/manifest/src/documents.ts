import {
  formatField,
  isList,
  isObject,
  quote,
  type JsonObject,
  type Path,
} from '@sluice/manifest-core';
import { LineCounter } from 'yaml';
import { hasErrors, type Finding, type Position } from './findings';
import { LIMITS, PAST_LIMIT } from './limits';
import { parseStream, Unreadable } from './yaml/syntax';
import { ValueBuilder, type Complain, type Placed } from './yaml/values';

/** One Kubernetes object of a file. */
export interface ManifestDocument {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name?: string;
  readonly namespace?: string;
  /** Plain JSON, as kubectl would send it. */
  readonly object: JsonObject;
  /** Where a field is written or, if it is not, its nearest parent. */
  locate(path?: Path): Position;
}

export interface Documents {
  readonly documents: readonly ManifestDocument[];
  readonly findings: readonly Finding[];
}

const NEAR = 200;
const KIND = /^[A-Za-z][A-Za-z0-9-]*$/;

type Locate = (offset: number) => Position;

/** The objects of a YAML or JSON file, lists unpacked. A document with an error is left out. */
export function readDocuments(text: string, file: string): Documents {
  const documents: ManifestDocument[] = [];
  const findings: Finding[] = [];
  const lines = new LineCounter();
  const at: Locate = (offset) => {
    const { line, col } = lines.linePos(offset);
    return line === 0 ? { file, line: 1, column: 1 } : { file, line, column: col };
  };
  const complain: Complain = (severity, offset, path, message) => {
    findings.push({ severity, ...at(offset), field: formatField(path), message });
  };

  try {
    if (Buffer.byteLength(text) > LIMITS.bytes) throw new Unreadable(0, PAST_LIMIT.bytes);
    if (text.includes('\0')) throw new Unreadable(0, 'the file is binary, not YAML or JSON');
    // Files that were joined with `cat` have a BOM at the start of each part.
    const clean = text.replace(/\r\n?/g, '\n').replace(/^\uFEFF/gm, '');
    const builder = new ValueBuilder(complain);
    for (const { errors, contents } of parseStream(clean, lines)) {
      // Later syntax errors of a document are mostly echoes of its first.
      const [error] = errors;
      if (error) {
        const hint = hintFor(clean, error.pos[0]);
        complain(
          'error',
          error.pos[0],
          [],
          `not valid YAML: ${error.message.slice(0, 200)}${hint}`,
        );
        continue;
      }
      const before = findings.length;
      const root = builder.build(contents);
      if (hasErrors(findings.slice(before))) continue;
      for (const document of objectsIn(root, at, complain)) documents.push(document);
    }
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    complain('error', error.offset, [], error.message);
    return { documents: [], findings };
  }
  if (documents.length + findings.length === 0) complain('warning', 0, [], 'holds no object');
  return { documents, findings };
}

/** Names the usual causes of a syntax error that the parser's own words would not suggest. */
function hintFor(text: string, offset: number): string {
  const near = text.slice(Math.max(0, offset - NEAR), offset + NEAR);
  if (near.includes('\u00A0')) return ' (there is a no-break space near here)';
  return near.includes('{{') ? ' (is this an unrendered template?)' : '';
}

function* objectsIn(root: Placed, at: Locate, complain: Complain): Generator<ManifestDocument> {
  const { value: object, offset, children } = root;
  if (object === null || children?.size === 0) return;
  if (!isObject(object)) {
    complain('error', offset, [], 'expected a Kubernetes object, with apiVersion and kind');
    return;
  }
  const [apiVersion, kind] = [textOf(object.apiVersion), textOf(object.kind)];
  if (kind === 'List' || (kind?.endsWith('List') && isList(object.items))) {
    const items = children?.get('items');
    if (items && items.value !== null && !isList(items.value)) {
      complain('error', items.offset, ['items'], 'must be a list');
      return;
    }
    for (const item of items?.children?.values() ?? []) yield* objectsIn(item, at, complain);
    return;
  }
  if (!apiVersion) complain('error', offset, ['apiVersion'], 'is required, as text');
  if (!kind) complain('error', offset, ['kind'], 'is required, as text');
  if (!apiVersion || !kind) return;
  if (!KIND.test(kind)) {
    complain('error', nearest(root, ['kind']).offset, ['kind'], `${quote(kind)} is not a kind`);
    return;
  }

  const metadata = isObject(object.metadata) ? object.metadata : {};
  const [name, namespace] = [textOf(metadata.name), textOf(metadata.namespace)];
  const locate = (path: Path = []): Position => at(nearest(root, path).offset);
  yield { apiVersion, kind, name, namespace, object, locate };
}

function nearest(parent: Placed, [key, ...rest]: Path): Placed {
  const child = key === undefined ? undefined : parent.children?.get(key);
  return child ? nearest(child, rest) : parent;
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}
