export { storeContract } from './contract';
