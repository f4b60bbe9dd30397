import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import picomatch from 'picomatch';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

const root = import.meta.dirname;
const { paths } = JSON.parse(readFileSync(`${root}/tsconfig.base.json`, 'utf8')).compilerOptions;
const alias = Object.entries(paths).map(([name, [file]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: resolve(root, file),
}));
// graphql ships twice, and refuses a schema from its other copy. Node's own loader takes this one.
alias.push({ find: /^graphql$/, replacement: createRequire(import.meta.url).resolve('graphql') });

// The suffix says what a test needs: .int.spec.ts Postgres, .e2e.spec.ts the real world.
const tier = (name, test) => ({ extends: true, test: { name, ...test } });
const globalSetup = 'libs/lab-real/src/testing/global-setup.ts';
const real = {
  include: ['{apps,libs}/**/*.e2e.spec.ts'],
  testTimeout: 600_000,
  hookTimeout: 600_000,
  globalSetup,
};
// Each runs several worlds at once. Beside another, it would starve the stand-ins on two cores.
const CROWDED = ['{apps,libs}/**/{cli,processes,scenarios,traefik}.e2e.spec.ts'];

// These play whole releases on a virtual clock, so a busy machine only makes them slower.
const MODEL = [
  'apps/server-e2e/src/model/*.spec.ts',
  'libs/lab-simulation/src/trains/*.spec.ts',
  'libs/lab-*/src/**/{from-manifests,scenarios,simulation}.spec.ts',
];

// Loading the code again for each file takes longer than most tests do. So files share a process,
// except for those that replace a module, a global or the clock.
const MOCKING = ['apps', 'libs']
  .flatMap((top) =>
    readdirSync(`${root}/${top}`, { recursive: true }).map((file) => `${top}/${file}`),
  )
  .filter((file) => file.endsWith('.spec.ts'))
  .filter((file) =>
    /\bvi\s*\.(mock|stub|spyOn|useFakeTimers)/.test(readFileSync(`${root}/${file}`, 'utf8')),
  );
const tiers = (name, include, test) => [
  tier(name, { ...test, include, exclude: [...test.exclude, ...MOCKING], isolate: false }),
  tier(`${name}-mocking`, { ...test, include: MOCKING.filter(picomatch(include)) }),
];

// Vitest starts the largest files first. These are small and slow, and would end up running alone.
const SLOW =
  /\/(bench\.int|cli\.int|clusters\.e2e|console\.e2e|operations\.e2e|clients\.e2e|scenarios|simulation)\.spec\.ts$/;
class SlowFirst extends BaseSequencer {
  async sort(files) {
    const isSlow = ({ moduleId }) => Number(SLOW.test(moduleId));
    return (await super.sort(files)).toSorted((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  resolve: { alias },
  oxc: { decorator: { legacy: true } },
  test: {
    maxWorkers: 2,
    sequence: { sequencer: SlowFirst },
    projects: [
      ...tiers('unit', ['{apps,libs}/**/*.spec.ts'], {
        // The console's suites share one browser, so console.e2e.spec.ts imports them.
        exclude: ['**/*.{int,e2e}.spec.ts', 'apps/console-e2e/**', ...MODEL],
        testTimeout: 120_000,
      }),
      // They share no state, and one process that has compiled the planner runs them far sooner.
      tier('model', {
        include: MODEL,
        isolate: false,
        maxWorkers: 1,
        sequence: { groupOrder: 4 },
        testTimeout: 900_000,
        hookTimeout: 900_000,
      }),
      ...tiers('int', ['{apps,libs}/**/*.int.spec.ts'], {
        exclude: [],
        testTimeout: 120_000,
        hookTimeout: 120_000,
        globalSetup,
        sequence: { groupOrder: 1 },
      }),
      tier('e2e', { ...real, exclude: CROWDED, sequence: { groupOrder: 2 } }),
      tier('e2e-alone', {
        ...real,
        include: CROWDED,
        fileParallelism: false,
        sequence: { groupOrder: 3 },
      }),
    ],
  },
});
