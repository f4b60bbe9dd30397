import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';

const FOLDERS =
  `support events spec analysis gates release rollout checkpoint world safety strategies steps
  planner status standalone caps train`.split(/\s+/);
const rankOf = (file) => FOLDERS.indexOf(file.split('/')[0]);

const imports = new Map(
  readdirSync(import.meta.dirname, { recursive: true, encoding: 'utf8' })
    .filter((file) => /^(?!testing|index).*(?<!\.spec)\.ts$/.test(file))
    .map((file) => [
      file,
      ts
        .preProcessFile(readFileSync(join(import.meta.dirname, file), 'utf8'))
        .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
        .map(({ fileName }) => `${join(dirname(file), fileName)}.ts`),
    ]),
);
const edges = [...imports].flatMap(([from, all]) => all.map((to) => [from, to]));

it('a folder imports only from those before it', () => {
  expect(edges.length).toBeGreaterThan(100);
  expect(edges.filter(([from, to]) => rankOf(to) < 0 || rankOf(to) > rankOf(from))).toEqual([]);
});

it('the stored types import nothing else', () => {
  const isStored = (file) => file.startsWith('events/');
  expect(edges.filter(([from, to]) => isStored(from) && !isStored(to))).toEqual([]);
});

it('no file is in an import circle, even of types', () => {
  const inCircle = [...imports.keys()].filter((file) => {
    const reached = new Set(imports.get(file));
    for (const each of reached) for (const next of imports.get(each)) reached.add(next);
    return reached.has(file);
  });
  expect(inCircle).toEqual([]);
});
