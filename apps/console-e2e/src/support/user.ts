import type { RolloutId } from '@sluice/domain';
import type { Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { newTab, PATIENCE, site } from './site';

export const pathOf = ({ namespace, name }: RolloutId): string => `/rollouts/${namespace}/${name}`;

export function sees(locator: Locator, pattern: RegExp | string): Promise<void> {
  return expect.poll(() => locator.innerText(), PATIENCE).toMatch(pattern);
}

/** Someone at the console, in a tab that closes with the test. */
export class User {
  readonly dialog: Locator;
  readonly actions: Locator;
  readonly main: Locator;

  private constructor(readonly page: Page) {
    this.dialog = page.getByRole('dialog');
    this.actions = page.getByRole('group', { name: 'Actions' });
    this.main = page.getByRole('main');
  }

  /** `prepare` comes before the first request. */
  static async at(
    place: RolloutId | string,
    {
      token = site.token,
      prepare,
    }: { token?: string; prepare?: (page: Page) => Promise<unknown> } = {},
  ): Promise<User> {
    const page = await newTab();
    onTestFinished(() => page.context().close());
    await prepare?.(page);
    const path = typeof place === 'string' ? place : pathOf(place);
    await page.goto(
      `${site.url}/#${path}${token && `${path.includes('?') ? '&' : '?'}token=${token}`}`,
    );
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

  async choose(action: string, reason = 'a test'): Promise<void> {
    await this.button(action, this.actions).click();
    await this.page.getByLabel('Reason').fill(reason);
  }

  confirm(): Promise<void> {
    return this.dialog.getByRole('button').last().click();
  }

  /** Resolves once the server has recorded it. */
  async confirmed(): Promise<void> {
    await this.confirm();
    await this.dialog.waitFor({ state: 'detached' });
    await this.page
      .getByText(/^Recorded: /)
      .last()
      .waitFor();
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
