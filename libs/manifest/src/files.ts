import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, normalize } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { LIMITS, PAST_LIMIT } from './limits';
import type { ManifestFile } from './read-manifest';

/** The files that `-f` names: a file, the manifests directly in a folder, or `-` for `stdin`. */
export async function loadManifestFiles(
  paths: readonly string[],
  stdin: () => AsyncIterable<Buffer> = () => process.stdin,
): Promise<ManifestFile[]> {
  const names = new Set<string>();
  for (const path of paths) {
    for (const name of await naming(path, filesAt(path))) names.add(name);
  }
  const files: ManifestFile[] = [];
  for (const name of names) {
    const [file, source] = name === '-' ? ['<stdin>', stdin()] : [name, createReadStream(name)];
    files.push({ file, text: await naming(file, textOf(source)) });
  }
  return files;
}

async function filesAt(path: string): Promise<readonly string[]> {
  if (path === '-') return [path];
  if (!(await stat(path)).isDirectory()) return [normalize(path)];
  const names = (await readdir(path, { withFileTypes: true }))
    .filter((entry) => !entry.isDirectory() && /\.(ya?ml|json)$/i.test(entry.name))
    // `sluice rehearse` plays these, and they lie beside the manifests that they are about.
    .filter(({ name }) => !/\.scenario\.\w+$/i.test(name))
    .map(({ name }) => join(path, name));
  if (names.length === 0) throw new Error('the folder has no .yaml, .yml or .json file');
  return names.sort();
}

async function textOf(source: AsyncIterable<Buffer>): Promise<string> {
  const chunks = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > LIMITS.bytes) throw new Error(PAST_LIMIT.bytes);
    chunks.push(chunk);
  }
  // UTF-8, unless a BOM says UTF-16, as Windows PowerShell writes it. The BOM is dropped.
  return legacyHookDecode(Buffer.concat(chunks));
}

async function naming<T>(file: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    const { errno = 0, message } = cause as NodeJS.ErrnoException;
    throw new Error(`${file}: ${getSystemErrorMap().get(errno)?.[1] ?? message}`, { cause });
  }
}
