export type * from './scenario/stage';
export * from './real';
export { openModelStage } from './model/model-stage';
export { InvalidScenario, loadScenario, type Scenario } from './scenario/load';
export { rehearse, type Verdict } from './scenario/rehearse';
export { simulate } from './simulation/simulate';
export { entryTo, type Entry } from './demo/entry';
export { playDemo, type DemoResult, type Frame } from './demo/demo';
