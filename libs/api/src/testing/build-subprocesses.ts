import { build } from 'esbuild';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Node cannot run the sources, and `dist` may be stale. Resolves to a new folder in `parent`. */
export async function buildSubprocesses(parent: string): Promise<string> {
  const outdir = join(parent, 'dist');
  mkdirSync(outdir);
  symlinkSync(resolve('node_modules'), join(outdir, 'node_modules'));
  writeFileSync(join(outdir, 'package.json'), '{"type": "module"}');
  await build({
    entryPoints: [
      'libs/application/src/manifests/manifest-process.ts',
      'libs/api/src/parsing/parser-process.ts',
    ],
    outdir,
    entryNames: '[name]',
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
  });
  return outdir;
}
