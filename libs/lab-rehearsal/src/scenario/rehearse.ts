import { Judge, sleep, type World } from '@sluice/lab-world';
import { messageOf } from '@sluice/util';
import type { Scenario } from './load';
import { needsPrometheus } from './metrics';
import { Player } from './player';
import { LabShadow, type ShadowVerdict } from './shadow';
import type { OpenStage, Stage, StageOptions } from './stage';
import { interleave, refusalIn, secondsSince } from './transcript';

export interface Verdict {
  readonly scenario: string;
  readonly passed: boolean;
  readonly requests: number;
  readonly dropped: number;
  readonly doomed: number;
  /** On the world's clock, from the first request to the last. */
  readonly seconds: number;
  /** The controller's ELBv2 calls in that time, the throttled ones too. */
  readonly awsCalls: number;
  readonly failures: readonly string[];
  readonly transcript?: readonly string[];
  readonly shadow?: ShadowVerdict;
  /** With `--cluster peers`: what was real, and what was a stand-in for want of a program. */
  readonly peers?: readonly string[];
}

export interface RehearsalOptions extends StageOptions {
  readonly transcript?: boolean;
  /** Runs shadow mode beside the controller. It needs a Rollout object. */
  readonly shadow?: boolean;
  /** Called when the first image serves and the load has begun. */
  onStart?(running: { readonly stage: Stage; readonly judge: Judge }): void;
}

/** What is done once requests flow. Resolves to the failure that ended it, if one did. */
export type Story = (player: Player) => Promise<string | undefined>;

const REST_WITHIN_MS = 60_000;
const REST_MS = 5000;
const SHADOW_LEAD_MS = 3000;

/** Plays a scenario on a stage of its own, and judges it. Rejects only if no stage can be opened. */
export async function rehearse(
  scenario: Scenario,
  open: OpenStage,
  options: RehearsalOptions = {},
  story: Story = (player) => playScript(scenario.script, player, player.world),
): Promise<Verdict> {
  const stage = await open({ ...options, prometheus: needsPrometheus(scenario) });
  try {
    return await stage.run(perform(scenario, story, stage, options));
  } finally {
    await stage.close();
  }
}

async function perform(
  scenario: Scenario,
  story: Story,
  stage: Stage,
  options: RehearsalOptions,
): Promise<Verdict> {
  const { world } = stage;
  const judge = new Judge(world);
  const player = new Player(scenario, stage, judge);
  stage.onIdleWrite?.((kind, name) => judge.noteWrite(kind, name));
  let failure = await attempt('setting up', player.setUp());
  if (failure) failure += refusalIn(world);
  const shadow = options.shadow && !failure ? new LabShadow(world) : undefined;
  // A server has been watching for some time when a release begins.
  if (shadow) await sleep(world.clock, SHADOW_LEAD_MS);
  const controllersCalls = (): number => world.elbv2.calls - (shadow?.awsCalls ?? 0);
  const [start, callsBefore] = [world.clock.now(), controllersCalls()];
  if (!failure) {
    judge.begin();
    judge.load.start((call) => stage.send(call));
    options.onStart?.({ stage, judge });
    failure = await story(player);
    if (failure) await awaitConsequences(world, judge);
    failure ??= await awaitRest(world, judge);
    // One that has died is at rest too.
    failure ??= await attempt('at the end', stage.controller.status());
    await judge.load.stop();
  }
  const seconds = Number(secondsSince(start, world.clock.now()));
  const awsCalls = controllersCalls() - callsBefore;
  const failures = [
    ...(failure ? [failure] : []),
    ...findingsOf(judge, start),
    ...(stage.findings?.() ?? []),
  ];
  const history = options.transcript ? await stage.controller.history().catch(() => []) : undefined;
  return {
    scenario: scenario.name,
    passed: failures.length === 0,
    ...judge.load.counts,
    seconds,
    awsCalls,
    failures,
    ...(shadow && { shadow: shadow.stop() }),
    ...(history && { transcript: interleave(start, world.transcript, history) }),
  };
}

export function attempt(what: string, work: Promise<unknown>): Promise<string | undefined> {
  return work.then(
    () => undefined,
    (error: unknown) => `${what}: ${messageOf(error)}`,
  );
}

const nameOf = (step: string | object): string =>
  typeof step === 'string' ? step : Object.keys(step).join(' and ');

/** Resolves to the failure that ended it, if one did. */
export async function playScript<Step extends string | object>(
  script: readonly { readonly step: Step; readonly line: number }[],
  player: { play(step: Step): Promise<void> },
  transcript: Pick<World, 'note'>,
): Promise<string | undefined> {
  for (const { step, line } of script) {
    transcript.note(() => `SCRIPT line ${line}: ${JSON.stringify(step)}`);
    const failure = await attempt(`line ${line}, ${nameOf(step)}`, player.play(step));
    if (failure) return failure;
  }
  return undefined;
}

/** A check fails at a wrong write, and the requests that it costs are dropped only later. */
export async function awaitConsequences(world: World, judge: Judge): Promise<void> {
  await sleep(world.clock, world.settings.ruleLag + world.settings.weightPropagation);
  await awaitRest(world, judge);
}

export async function awaitRest({ clock }: World, judge: Judge): Promise<string | undefined> {
  const end = clock.now();
  for (;;) {
    const restsAt = Math.max(end, judge.lastWrite.at) + REST_MS;
    if (restsAt > end + REST_WITHIN_MS) {
      return `it does not come to rest: ${judge.lastWrite.object} was still being written`;
    }
    if (clock.now() >= restsAt) return undefined;
    await sleep(clock, restsAt - clock.now());
  }
}

export function findingsOf({ load, violations }: Judge, start: number): string[] {
  const when = (at: number): string => `at ${secondsSince(start, at)} s`;
  const findings = violations.map(({ at, message }) => `${when(at)}, ${message}`);
  if (!load.firstDrop) return findings;
  const { dropped, requests } = load.counts;
  const { at, text } = load.firstDrop;
  return [
    `${dropped} of ${requests} requests were dropped; the first, ${when(at)}, got ${text}`,
    ...findings,
  ];
}
