import { CHROMIUM_NAMES, chromiumOnPath } from '@sluice/lab-real';
import axe from 'axe-core';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import type { Page } from 'playwright-core';

const INSTALLER = join(import.meta.dirname, '../../../../tools/install-chromium.sh');
const INSTALL_TIMEOUT_MS = 15 * 60_000;

/** From PATH, after installing it if need be. Without one, it warns, or throws if one is required. */
export function findChromium(): string | undefined {
  if (!chromiumOnPath())
    spawnSync(INSTALLER, { stdio: ['ignore', 2, 2], timeout: INSTALL_TIMEOUT_MS });
  const found = chromiumOnPath();
  if (found) return found;
  const why = `none of ${CHROMIUM_NAMES.join(', ')} is on PATH, and apt could not install Chromium`;
  if (process.env.SLUICE_REQUIRE_BROWSER) throw new Error(why);
  // The test runner shows nothing of what a skipped file logs.
  process.stderr.write(`\n*** THE CONSOLE IS NOT TESTED: ${why}. Install it to test that. ***\n\n`);
  return undefined;
}

/** What axe holds against the page as it is, in light and in dark. */
export async function barriersOn(page: Page): Promise<string[]> {
  if (!(await page.evaluate<boolean>('"axe" in window'))) await page.evaluate(axe.source);
  const barriers = [];
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    // Only the rules about colour can tell dark from light, and the others take most of the time.
    const rules = colorScheme === 'dark' && { runOnly: ['color-contrast', 'link-in-text-block'] };
    const options = JSON.stringify({ preload: false, resultTypes: ['violations'], ...rules });
    const { violations } = await page.evaluate<axe.AxeResults>(`axe.run(${options})`);
    for (const { id, nodes } of violations)
      barriers.push(
        ...nodes.map((node) => `${colorScheme}, ${id}: ${node.html} ${node.failureSummary}`),
      );
  }
  return barriers;
}
