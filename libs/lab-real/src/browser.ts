import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Browser } from 'playwright-core';

export const CHROMIUM_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export function chromiumOnPath(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return CHROMIUM_NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(
    existsSync,
  );
}

/** It can resolve no name, so that not even the browser's own services leave the machine. */
export async function launchChromium(executablePath: string): Promise<Browser> {
  // Only a checkout has it, so no other command may load it.
  const { chromium } = await import('playwright-core');
  const offline = ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic', ...offline] });
}
