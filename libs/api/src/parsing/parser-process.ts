// The entry point of dist/parser-process.js.
import { serveTasks } from '@sluice/limits';
import { PARSER_TASKS } from './parser-tasks';

serveTasks(PARSER_TASKS);
