// The entry point of dist/manifest-process.js.
import { serveTasks } from '@sluice/limits';
import { MANIFEST_TASKS } from './manifest-tasks';

serveTasks(MANIFEST_TASKS);
