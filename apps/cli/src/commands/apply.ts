import type { Command } from 'commander';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { changeVerb, connect, type ChangeFlags } from '../remote';
import { print, printError, printJson } from '../terminal';

export function registerApply(program: Command): void {
  const verb = changeVerb(program, 'apply', 'create or update the Rollouts in manifests')
    .requiredOption(
      '-f, --filename <path>',
      'a file, a folder, or - for standard input; may be repeated',
      (path: string, earlier: readonly string[] = []) => [...earlier, path],
    )
    .action(async () => {
      const flags = verb.optsWithGlobals<ChangeFlags & { filename: string[] }>();
      const manifests = [];
      for (const path of new Set(flags.filename)) {
        for (const file of await filesAt(path)) manifests.push(await readManifestFile(file));
      }
      const { namespace, reason } = flags;
      const reply = await connect(flags).apply({ manifests, namespace, reason }, flags);
      reply.warnings.forEach((warning) => printError(warning));
      if (flags.output) printJson(reply);
      else print(...reply.rollouts.map(({ name, message }) => `rollout '${name}' ${message}`));
    });
}

async function filesAt(path: string): Promise<readonly string[]> {
  if (path === '-' || !(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /\.(ya?ml|json)$/.test(name));
  if (names.length === 0) throw new Error(`${path} has no .yaml, .yml or .json file`);
  return names.sort().map((name) => join(path, name));
}

async function readManifestFile(path: string): Promise<{ file: string; text: string }> {
  const { decodeText, LIMITS } = await import('@sluice/manifest');
  const file = path === '-' ? '<stdin>' : path;
  const source: AsyncIterable<Buffer> = path === '-' ? process.stdin : createReadStream(path);
  const chunks = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > LIMITS.bytes) throw new Error(`${file} is over ${LIMITS.bytes / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return { file, text: decodeText(Buffer.concat(chunks)) };
}
