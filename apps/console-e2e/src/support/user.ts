import { formatRolloutId, type RolloutId } from '@sluice/domain';
import { type Locator, type Page, type ViewportSize } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { DESKTOP, newTab, PATIENCE, site } from './site';

export const pathOf = (id: RolloutId): string => `/rollouts/${formatRolloutId(id)}`;

export function sees(locator: Locator, pattern: RegExp | string): Promise<void> {
  return expect.poll(() => locator.innerText(), PATIENCE).toMatch(pattern);
}

/** The toast of a command that has changed something. */
export const RECORDED = /^“.+” on (train )?\S+: /;

let shared: Page | undefined;

interface Options {
  /** Empty, to stay signed out. */
  readonly token?: string;
  readonly viewport?: ViewportSize;
}

/** Someone at the console. */
export class User {
  readonly dialog: Locator;
  readonly actions: Locator;
  readonly main: Locator;

  private constructor(readonly page: Page) {
    this.dialog = page.getByRole('dialog');
    this.actions = page.getByRole('group', { name: 'Actions' });
    this.main = page.getByRole('main');
  }

  /** Loads the page afresh in the tab that the tests share, since a new one costs Chromium ten times that. */
  static async at(
    place: RolloutId | string,
    { token = site.token, viewport = DESKTOP }: Options = {},
  ): Promise<User> {
    const page = (shared ??= await newTab());
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    await page.setViewportSize(viewport);
    const address = addressOf(place, token);
    if (page.url().startsWith(site.url)) {
      await page.evaluate(
        `sessionStorage.clear(); history.replaceState(null, '', ${JSON.stringify(address)})`,
      );
      await page.reload();
    } else await page.goto(address);
    return new User(page);
  }

  /** In a tab that closes with the test, whose clock the test may set. */
  static async withClockAt(place: RolloutId | string, token = site.token): Promise<User> {
    const page = await newTab();
    onTestFinished(() => page.context().close());
    await page.clock.install();
    await page.goto(addressOf(place, token));
    return new User(page);
  }

  region(name: string): Locator {
    return this.page.getByRole('region', { name, exact: true });
  }

  button(name: string, within: Page | Locator = this.page): Locator {
    return within.getByRole('button', { name, exact: true });
  }

  async offered(): Promise<string[]> {
    await this.actions.waitFor();
    return this.actions.getByRole('button').allInnerTexts();
  }

  async choose(action: string, reason = 'a test', within = this.actions): Promise<void> {
    await this.button(action, within).click();
    await this.page.getByLabel('Reason').fill(reason);
  }

  confirm(): Promise<void> {
    return this.dialog.getByRole('button').last().click();
  }

  /** Resolves once the server has recorded it. */
  async confirmed(): Promise<void> {
    await this.confirm();
    await this.dialog.waitFor({ state: 'detached' });
    await this.page.getByText(RECORDED).last().waitFor();
  }

  /** As when the tab comes back into view, which spares a test the wait for the next poll. */
  async glance(): Promise<void> {
    await this.page.evaluate(
      'document.dispatchEvent(new Event("visibilitychange", { bubbles: true }))',
    );
  }

  /** Keeps the matching requests from the server, until the function that it resolves to is called. */
  async hold(url: RegExp): Promise<() => void> {
    let release = (): void => undefined;
    const released = new Promise<void>((resolve) => (release = resolve));
    await this.page.route(url, (route) =>
      released.then(() => route.continue()).catch(() => undefined),
    );
    return release;
  }
}

function addressOf(place: RolloutId | string, token: string): string {
  const path = typeof place === 'string' ? place : pathOf(place);
  return `${site.url}/#${path}${token && `${path.includes('?') ? '&' : '?'}token=${token}`}`;
}

/** Or it would go on polling beside the tests that have tabs of their own. */
export async function closeSharedTab(): Promise<void> {
  await shared?.context().close();
  shared = undefined;
}
