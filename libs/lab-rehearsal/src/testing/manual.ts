// The README and docs/, taken apart so that tests can run what they say.
import { readdirSync, readFileSync } from 'node:fs';
import type { ParserOptions } from 'prettier';
import { parsers } from 'prettier/plugins/markdown';

export const PAGES = [
  'README.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];

/** A node of a page's syntax tree. */
export interface Part {
  readonly type: string;
  readonly value?: string;
  readonly lang?: string | null;
  readonly url?: string;
  readonly children?: readonly Part[];
}

export const textOf = ({ value, children = [] }: Part): string =>
  value ?? children.map(textOf).join('');

/** Every node of a page, in reading order, with the heading that it stands under. */
export async function partsOf(page: string): Promise<readonly (Part & { heading: string })[]> {
  const root = (await parsers.markdown.parse(
    readFileSync(page, 'utf8'),
    {} as ParserOptions,
  )) as Part;
  const walk = (part: Part): Part[] => [part, ...(part.children ?? []).flatMap(walk)];
  let heading = '';
  return walk(root).map((part) => {
    if (part.type === 'heading') heading = textOf(part);
    return { ...part, heading };
  });
}

/** The code blocks under a heading, as one script. */
export async function scriptUnder(page: string, heading: string): Promise<string> {
  const parts = await partsOf(page);
  const blocks = parts.filter((part) => part.type === 'code' && part.heading === heading);
  if (blocks.length === 0) throw new Error(`${page} has no code under "${heading}"`);
  return blocks.map(textOf).join('\n');
}
