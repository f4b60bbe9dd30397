// Makes a checkout runnable: installs the dependencies and bundles the apps, each only if stale.
// Everything goes to stderr, so that a command's own output stays clean.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';

const root = dirname(import.meta.dirname);
const force = process.argv[1] === import.meta.filename && process.argv[2] === '--force';
const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

const sourcesIn = (...folders) =>
  folders
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file)),
    )
    .filter((file) => /(?<!\.spec)\.(tsx?|css|html|svg)$/.test(file));

const newestSource = () => Math.max(...sourcesIn('apps', 'libs').map(changedAt));

/** A snapshot is used only by the code that has made it, so no change to a fold can meet an old state. */
function foldingDigest() {
  const hash = createHash('sha256');
  for (const file of sourcesIn('libs/domain', 'libs/event-store', 'libs/saga').sort())
    hash.update(readFileSync(join(root, file)));
  return hash.digest('hex').slice(0, 16);
}

function install() {
  console.error('Installing dependencies...');
  // No dependency needs its script, and this package's own would run this file again.
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  // `npm install --global .` hands that flag down.
  execFileSync('npm', [...args, '--global=false', '--loglevel=error'], {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
}

/** Only on request: a command that is running may still load a chunk of an earlier build. */
function removeAllBut(current) {
  for (const name of readdirSync(join(root, 'dist'))) {
    if (/\.js(\.map)?$/.test(name) && !current.has(name)) rmSync(join(root, 'dist', name));
  }
}

/**
 * The Kubernetes client's generated API, which Sluice never calls, would take 45 MiB in each process. So
 * that package is bundled, and only what is used of it. Its own dependencies are still imported.
 */
const treeShakeKubernetesClient = {
  name: 'tree-shake the Kubernetes client',
  setup(build) {
    const main = createRequire(import.meta.url).resolve('@kubernetes/client-node');
    build.onResolve({ filter: /^@kubernetes\/client-node$/ }, () => ({
      path: main,
      sideEffects: false,
    }));
    build.onResolve({ filter: /./ }, ({ path, resolveDir }) => {
      if (!resolveDir.startsWith(dirname(main))) return undefined;
      if (path.startsWith('.')) return { path: join(resolveDir, path), sideEffects: false };
      if (existsSync(join(dirname(main), '../node_modules', path)))
        throw new Error(`the bundle would not find the Kubernetes client's own version of ${path}`);
      return undefined;
    });
  },
};

const SERVER_SIDE = {
  entryPoints: {
    cli: 'apps/cli/src/main.ts',
    server: 'apps/server/src/main.ts',
    'peers-process': 'libs/lab-real/src/peers/peers-process.ts',
    'manifest-process': 'libs/application/src/manifests/manifest-process.ts',
    'parser-process': 'libs/api/src/parsing/parser-process.ts',
  },
  outdir: 'dist',
  splitting: true,
  platform: 'node',
  target: 'node20',
  packages: 'external',
  plugins: [treeShakeKubernetesClient],
  sourcemap: true,
};

const CONSOLE = {
  entryPoints: ['index.html', 'main.tsx', 'styles.css', 'icon.svg'].map(
    (file) => `apps/console/src/${file}`,
  ),
  outdir: 'dist/console',
  loader: { '.html': 'copy', '.svg': 'copy' },
  target: 'es2023',
  minify: true,
};

async function bundle() {
  const { build } = await import('esbuild');
  const common = { absWorkingDir: root, bundle: true, format: 'esm', write: false };
  const define = { FOLDING_DIGEST: JSON.stringify(foldingDigest()) };
  const builds = await Promise.all(
    [CONSOLE, { ...SERVER_SIDE, define }].map((app) => build({ ...common, ...app })),
  );
  const outputFiles = builds.flatMap((each) => each.outputFiles);
  mkdirSync(join(root, CONSOLE.outdir), { recursive: true });
  // Chunks first and each file by rename, so that a command running now never loads half a build.
  const isEntry = (file) => Number(/(cli|server|-process)\.js$/.test(file.path));
  for (const { path, contents } of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) {
    writeFileSync(`${path}.${process.pid}`, contents, { mode: 0o755 });
    renameSync(`${path}.${process.pid}`, path);
  }
  if (force) removeAllBut(new Set(outputFiles.map(({ path }) => basename(path))));
}

// npm would link the command to its temporary clone, delete the clone, and report success.
if (process.env.npm_config_global === 'true' && process.env._PACOTE_NO_PREPARE_) {
  console.error('For a global install from git, run `npm pack URL` and install that tarball.');
  process.exit(1);
}
if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) install();
if (force || changedAt('dist/cli.js') < newestSource()) await bundle();
