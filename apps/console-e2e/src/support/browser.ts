import axe from 'axe-core';
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser, type Page } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const INSTALLER = join(import.meta.dirname, '../../../../tools/install-chromium.sh');
const INSTALL_TIMEOUT_MS = 15 * 60_000;

/** From PATH, after installing it if need be. Without one, it warns, or throws if one is required. */
export function findChromium(): string | undefined {
  if (!onPath()) spawnSync(INSTALLER, { stdio: ['ignore', 2, 2], timeout: INSTALL_TIMEOUT_MS });
  const found = onPath();
  if (found) return found;
  const why = `none of ${NAMES.join(', ')} is on PATH, and apt could not install Chromium`;
  if (process.env.SLUICE_REQUIRE_BROWSER) throw new Error(why);
  // The test runner shows nothing of what a skipped file logs.
  process.stderr.write(`\n*** THE CONSOLE IS NOT TESTED: ${why}. Install it to test that. ***\n\n`);
  return undefined;
}

function onPath(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

/** It can resolve no name, so that not even the browser's own services leave the machine. */
export function launch(executablePath: string): Promise<Browser> {
  const offline = ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic', ...offline] });
}

/** What axe holds against the page as it is, in light and in dark. */
export async function barriersOn(page: Page): Promise<string[]> {
  if (!(await page.evaluate<boolean>('"axe" in window'))) await page.evaluate(axe.source);
  const barriers = [];
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<axe.AxeResults>(
      'axe.run({ preload: false, resultTypes: ["violations"] })',
    );
    for (const { id, nodes } of violations)
      barriers.push(
        ...nodes.map((node) => `${colorScheme}, ${id}: ${node.html} ${node.failureSummary}`),
      );
  }
  return barriers;
}
