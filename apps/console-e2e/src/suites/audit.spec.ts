import { parse } from 'csv-parse/sync';
import { readFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { given } from '../support/histories';
import { PATIENCE, PHONE, site } from '../support/site';
import { pathOf, RECORDED, sees, User } from '../support/user';

async function downloadCsv(user) {
  const [file] = await Promise.all([
    user.page.waitForEvent('download'),
    user.button('Download CSV').click(),
  ]);
  return parse(await readFile(await file.path()), { bom: true, columns: true });
}

describe('a list', () => {
  async function manyRollouts() {
    await Promise.all(Array.from({ length: 51 }, (_, n) => given('canary', 'many', `app-${n}`)));
    return '/?search=many/';
  }
  const manyEvents = async () => `/audit?namespace=${(await given('tried')).namespace}`;

  it.each([
    ['the fleet', manyRollouts],
    ['the audit log', manyEvents],
  ])('keeps its page for Back and a reload, and the focus as it turns: %s', async (_, fill) => {
    const user = await User.at(await fill());
    const { page } = user;
    const firstLink = page.locator('tbody a').first();
    const target = () => firstLink.getAttribute('href');
    const focused = () => page.evaluate('document.activeElement.textContent');
    const onFirstPage = await target();
    await user.button('Next').press('Enter');
    await expect.poll(target, PATIENCE).not.toBe(onFirstPage);
    const [onSecondPage, afterNext] = [await target(), await focused()];
    await firstLink.click();
    await user.region('Status').waitFor();
    for (const move of [() => page.goBack(), () => page.reload()]) {
      await move();
      await sees(page.getByRole('navigation', { name: 'Pages' }), 'Page 2');
      expect(await target()).toBe(onSecondPage);
    }
    await user.button('Previous').press('Enter');
    await expect.poll(target, PATIENCE).toBe(onFirstPage);
    expect([afterNext, await focused()]).toEqual(['Next', 'Previous']);
  });
});

describe('the audit log', () => {
  it('downloads by the filters that are typed', async () => {
    const id = await given('tried');
    const user = await User.at('/audit');
    await user.page.getByLabel('Namespace').fill(id.namespace);
    await user.page.getByLabel('Event type').fill('ReleaseAborted');
    expect(await downloadCsv(user)).toMatchObject([{ ...id, type: 'ReleaseAborted' }]);
    await expect.poll(() => user.page.locator('tbody tr').count(), PATIENCE).toBe(1);
  });

  it("keeps a reason's text in CSV", async () => {
    const id = await given('canary');
    const reason = 'why:\r\n- slow; -20% orders\r\n@ada agrees';
    await site.bob.command(id, 'abort', { reason });
    const user = await User.at(`/audit?namespace=${id.namespace}&actor=bob`);
    expect(await downloadCsv(user)).toMatchObject([{ reason }]);
  });

  it('clears a half-typed date and every error', async () => {
    const user = await User.at('/audit?namespace=no_such');
    await user.button('Download CSV').click();
    await sees(user.main, /Nothing was saved/);
    const from = user.page.getByLabel('From');
    await from.pressSequentially('12');
    const isHalfTyped = () => from.evaluate((input) => input.validity.badInput);
    expect(await isHalfTyped()).toBe(true);
    await user.button('Clear').click();
    await user.page.getByRole('table').waitFor();
    expect([await isHalfTyped(), await user.page.getByRole('alert').count()]).toEqual([false, 0]);
  });

  it('takes namespace/name, and capitals', async () => {
    const { namespace } = await given('tried');
    const user = await User.at('/audit?type=releaseaborted');
    await user.page.getByLabel('Rollout', { exact: true }).fill(`${namespace.toUpperCase()}/Store`);
    await user.page.keyboard.press('Enter');
    await expect
      .poll(() => user.page.url(), PATIENCE)
      .toContain(`namespace=${namespace}&name=store`);
    await expect
      .poll(() => user.page.locator('tbody tr').allInnerTexts(), PATIENCE)
      .toEqual([expect.stringContaining(namespace)]);
  });
});

describe('on a phone', () => {
  const onPhone = { viewport: PHONE };

  it('a toast covers no navigation', async () => {
    const user = await User.at(await given('canary'), onPhone);
    await user.choose('Freeze');
    await user.confirmed();
    await user.page.evaluate('scrollTo(0, 0)');
    const toast = await user.page.getByText(RECORDED).boundingBox();
    for (const part of [
      ...(await user.page.getByRole('navigation').all()),
      user.region('History'),
    ]) {
      const { y, height } = await part.boundingBox();
      expect(toast.y >= y + height || toast.y + toast.height <= y).toBe(true);
    }
  });

  it('the slider names its moment', async () => {
    const user = await User.at(`${pathOf(await given('canary'))}?at=1`, onPhone);
    await sees(user.region('History'), /\d\d:\d\d:\d\d.* rollout created/);
  });
});
