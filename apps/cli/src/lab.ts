// What the commands use of the lab. They import this lazily, so that the others start quickly.
export {
  addExamples,
  BinariesUnavailable,
  entryTo,
  openRealStage,
  openRealTrainStage,
  playDemo,
  rehearseWithPeers,
  type DemoResult,
  type Frame,
} from '@sluice/lab-real';
export {
  InvalidScenario,
  loadAnyScenario,
  loadRehearsals,
  openModelStage,
  openModelTrainStage,
  rehearse,
  rehearseRollout,
  rehearseTrain,
  type OpenStage,
  type Rehearsal,
  type RolloutVerdict,
  type Scenario,
  type Stage,
  type TrainScenario,
  type Verdict,
} from '@sluice/lab-rehearsal';
