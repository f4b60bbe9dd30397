export { Drill } from './drill';
