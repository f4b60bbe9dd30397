export { TestApi } from './test-api';
