import { describe, expect, it } from 'vitest';
import { barriersOn } from '../support/browser';
import { given, givenShadowReport, image } from '../support/histories';
import { PATIENCE, PHONE, site } from '../support/site';
import { givenTrain } from '../support/trains';
import { pathOf, sees, User } from '../support/user';

const rollout =
  (story, query = '') =>
  async () =>
    User.at(pathOf(await given(story)) + query);
const shadow = (path) => () => givenShadowReport().then(() => User.at(path));
const dialog = (story, action, next) => async () => {
  const id = await given(story);
  const user = await User.at(id);
  await user.choose(action);
  await next?.(user, id);
  return user;
};

const inEveryCluster = (path) => User.at(path, { token: site.globalToken });
const train = (pathTo) => async () => inEveryCluster(pathTo((await givenTrain()).name));

async function fleet() {
  for (const story of ['canary', 'tried', 'sidecar', 'failed']) await given(story, 'mixed', story);
  return User.at('/?search=mixed/');
}

async function moveOn(user, id) {
  await user.page.getByRole('radio', { name: 'v2' }).check();
  await site.bob.command(id, 'set-image', image('v4'));
  await user.glance();
}

/** A view, how to open it, and what it has once it has loaded. A new view is one more row. */
const VIEWS = [
  ['sign-in', () => User.at('/', { token: 'wrong' }), /unknown.*Sign in with/s],
  ['the fleet', fleet, /v1 → v2/],
  [
    'the audit log',
    async () => User.at(`/audit?namespace=${(await given('canary')).namespace}&actor=lab`),
    /requested/,
  ],
  ['a canary', rollout('canary'), /Times are medians/],
  ['a blue-green', rollout('blueGreen'), /Times are medians/],
  ['an experiment', rollout('experiment'), /baseline.*Times are medians/s],
  ['a failed analysis', rollout('failed'), /as it was sent.*Times are medians/s],
  ['a replay', rollout('canary', '?at=20'), /Replay.*Requested by.*Back to live/s],
  ['a moment that never was', rollout('canary', '?at=9999'), /no version 9999/],
  ['a dialog with a choice, a warning and news', dialog('tried', 'Undo', moveOn), /moved on/],
  ['a dialog with fields', dialog('sidecar', 'Set image'), /New image/],
  ['the shadow report', shadow('/shadow'), /at risk/],
  ["a Rollout's shadow releases", shadow('/shadow/argo/pay'), /no healthy pod/],
  ['the clusters', () => inEveryCluster('/clusters'), /\d Healthy.*30 days.*\d Healthy.*30 days/s],
  [
    "every cluster's shadow report",
    () => inEveryCluster('/shadow?cluster=*'),
    /^(?!.*Loading).*Cluster eu/s,
  ],
  ['a rollout at its gates', rollout('gated'), /Override.*Times are medians/s],
  ['the inbox of gates', train(() => '/gates'), /Waiting for approval/],
  ['the trains', train(() => '/trains'), /is held/],
  ['a train', train((name) => `/trains/${name}`), /Override.*Timeline/s],
];

const SMALL_BUTTONS = `[...document.querySelectorAll('button, select, summary, .top nav a')]
  .filter((each) => each.checkVisibility() && Math.min(each.offsetWidth, each.offsetHeight) < 44)
  .map((each) => each.outerHTML)`;

describe('has no barrier, light or dark, on a desktop or a phone:', () => {
  it.each(VIEWS)('%s', async (_, open, loaded) => {
    const { page, main } = await open();
    await sees(main, loaded);
    expect(await barriersOn(page)).toEqual([]);
    await page.setViewportSize(PHONE);
    await expect
      .poll(() => page.evaluate('document.documentElement.scrollWidth'), PATIENCE)
      .toBe(PHONE.width);
    expect(await page.evaluate(SMALL_BUTTONS)).toEqual([]);
    expect(await barriersOn(page)).toEqual([]);
  });
});
