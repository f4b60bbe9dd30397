// What the commands use of the lab. They import this lazily, so that the others start quickly.
export {
  addExamples,
  BinariesUnavailable,
  entryTo,
  openRealStage,
  playDemo,
  rehearseWithPeers,
  type DemoResult,
  type Frame,
} from '@sluice/lab-real';
export {
  InvalidScenario,
  loadRehearsals,
  loadScenario,
  openModelStage,
  rehearse,
  rehearseRollout,
  type OpenStage,
  type Rehearsal,
  type RolloutVerdict,
  type Scenario,
  type Stage,
  type Verdict,
} from '@sluice/lab-rehearsal';
