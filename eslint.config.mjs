import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import ts from 'typescript-eslint';

// Imports point down this list, never up, and sideways only within the layers of SIDEWAYS.
const layers = ['app', 'lab', 'edge', 'application', 'adapter', 'saga', 'base', 'domain', 'util'];
const SIDEWAYS = ['lab', 'adapter'];
const below = (layer) => layers.slice(layers.indexOf(layer) + 1).map((name) => `layer:${name}`);
const depConstraints = [
  ...layers.map((layer) => ({
    sourceTag: `layer:${layer}`,
    onlyDependOnLibsWithTags: [
      ...below(layer),
      ...(SIDEWAYS.includes(layer) ? [`layer:${layer}`] : []),
    ],
  })),
  { sourceTag: 'ships:server', notDependOnLibsWithTags: ['layer:lab'] },
];

const pure = 'The domain is pure: time, randomness and I/O come in as arguments.';
const impureGlobals = ['Date', 'performance', 'process', 'console', 'crypto', 'fetch', 'Promise'];
const timers = ['setTimeout', 'setInterval', 'setImmediate', 'queueMicrotask', 'globalThis'];

export default ts.config(
  { ignores: ['dist', 'dist.*', '.nx', 'coverage'] },
  js.configs.recommended,
  ts.configs.strict,
  {
    files: ['**/*.mjs'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
  },
  {
    rules: {
      eqeqeq: 'error',
      'no-duplicate-imports': 'error',
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['{apps,libs}/*/src/**/*.{ts,tsx}'],
    ignores: ['**/*.spec.ts'],
    plugins: { '@nx': nx },
    languageOptions: {
      parserOptions: {
        project: ['./tsconfig.json', './apps/console/tsconfig.json'],
        tsconfigRootDir: import.meta.dirname,
      },
    },
    rules: {
      '@nx/enforce-module-boundaries': [
        'error',
        { depConstraints, checkDynamicDependenciesExceptions: ['@sluice/.*'] },
      ],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/no-unsafe-argument': 'error',
      '@typescript-eslint/no-unsafe-assignment': 'error',
      '@typescript-eslint/no-unsafe-member-access': 'error',
      '@typescript-eslint/no-unsafe-return': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    files: ['**/*.spec.ts'],
    rules: { '@typescript-eslint/no-non-null-assertion': 'off' },
  },
  {
    files: ['libs/domain/src/**/*.ts'],
    ignores: ['**/*.spec.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '^(?!\\.|canonicalize$)', message: pure }] },
      ],
      'no-restricted-globals': [
        'error',
        ...[...impureGlobals, ...timers].map((name) => ({ name, message: pure })),
      ],
      'no-restricted-properties': ['error', { object: 'Math', property: 'random', message: pure }],
      'no-restricted-syntax': [
        'error',
        { selector: ':function[async=true], ImportExpression', message: pure },
      ],
    },
  },
);
