// The console in Chromium. The suites are imported here, so that they share the browser and the server.
import { afterAll, afterEach, beforeAll, describe, expect } from 'vitest';
import { findChromium } from './support/browser';
import { site, startSite, surprises } from './support/site';

const chromium = findChromium();

describe.skipIf(!chromium)('the console', async () => {
  beforeAll(() => startSite(chromium));
  afterEach(() => expect(surprises.splice(0)).toEqual([]));
  afterAll(() => site?.close());

  await import('./suites/sign-in.spec');
  await import('./suites/actions.spec');
  await import('./suites/facts.spec');
  await import('./suites/audit.spec');
  await import('./suites/views.spec');
  await import('./suites/clusters.spec');
  await import('./suites/gates.spec');
  await import('./suites/trains.spec');
  await import('./suites/accessibility.spec');
  await import('./suites/real-release.spec');
});
