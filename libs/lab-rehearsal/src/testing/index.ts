export { PAGES, partsOf, scriptUnder, textOf } from './manual';
export { recklessController } from './reckless-controller';
export { image, story } from './story';
