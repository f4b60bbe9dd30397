// What the manual shows, against the real command line and readers. The README's first release and
// the runbook's commands are run in apps/server-e2e/src/operations.e2e.spec.ts.
import { makeTempFolder } from '@sluice/lab-real';
import { loadScenario, loadTrainScenario } from '@sluice/lab-rehearsal';
import { PAGES, partsOf, textOf } from '@sluice/lab-rehearsal/testing';
import { mergePatch } from '@sluice/lab-world';
import { loadManifestFiles, readManifests, readRollout } from '@sluice/manifest';
import {
  copyFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { readConfig } from '../../server/src/config-file';
import { createProgram, respelled } from './program';

const folder = makeTempFolder('sluice-manual');
afterAll(() => folder.remove());

/** The arguments of each `sluice` command in a text. Of `[--a x|y]`, `--a x` is tried. */
function commandsIn(text) {
  const joined = text.replace(/\\\n/g, ' ').replace(/\n +\[/g, ' [');
  const start = /(?:^ *(?:[$-] )?(?:\w+=\S+ )*|\| |<\(|-- |npm run -s )sluice (?:-- )?/.source;
  const word = /(?:'[^']*'|"[^"]*"|[^\s'"|&>#;)])(?:'[^']*'|"[^"]*"|[^\s'")])*/.source;
  return [...joined.matchAll(new RegExp(`${start}((?:${word} *)+)`, 'gm'))].map(([, rest]) =>
    rest
      .match(new RegExp(word, 'g'))
      .map((each) => each.replace(/\|.*|['"[\]]/g, ''))
      .map((each) => ({ N: '1', SHELL: 'bash', VERB: 'get' })[each] ?? each),
  );
}

/** Why the command line refuses them, if it does. No verb runs. A mention may leave things out. */
function faultIn(words, isMention = false) {
  const disarm = (command) => {
    command.exitOverride().configureOutput({ writeOut() {}, writeErr() {}, outputError() {} });
    if (command.commands.length === 0) command.action(() => undefined);
    command.commands.forEach(disarm);
    return command;
  };
  try {
    disarm(createProgram('0')).parse(respelled(words), { from: 'user' });
    return [];
  } catch ({ exitCode, code, message }) {
    const isFine = exitCode === 0 || (isMention && /missing|help/i.test(code));
    return isFine ? [] : [`sluice ${words.join(' ')}: ${message}`];
  }
}

/** Where YAML is for another program, such as Argo CD, Helm or a CI provider, and so is only parsed. */
const OF_OTHERS = ['docs/objects.md', 'docs/install.md', 'docs/pods.md', 'docs/ci.md'];

async function readExample(page, text) {
  const file = join(folder.path, 'example.yaml');
  writeFileSync(file, text);
  const value = parse(text);
  if (value.script && value.train) {
    cpSync('examples/train', folder.path, { recursive: true });
    await loadTrainScenario(file);
  } else if (value.script) {
    for (const name of value.manifests) copyFileSync('examples/alb.yaml', join(folder.path, name));
    await loadScenario(file);
  } else if (value.oidc || value.notifications || value.clusters || value.gates) {
    const named = [...text.matchAll(/Env: (\w+)/g)].map(([, name]) => [name, 'https://a.example']);
    readConfig({ ...Object.fromEntries(named), SLUICE_CONFIG: file });
  } else if (value.steps) {
    const documents = parseAllDocuments(readFileSync('examples/alb.yaml', 'utf8'));
    const rollout = documents.find((each) => each.get('kind') === 'Rollout');
    rollout.setIn(['spec', 'strategy', 'canary', 'steps'], value.steps);
    expect(readManifests([{ file: page, text: String(rollout) }]).findings).toEqual([]);
  } else if (value.canary) {
    const [rollout] = parseAllDocuments(readFileSync('examples/gateway.yaml', 'utf8'));
    expect(readRollout(mergePatch(rollout.toJS(), { spec: { strategy: value } })).findings).toEqual(
      [],
    );
  } else if (value.metadata && !value.kind) {
    const [rollout] = parseAllDocuments(readFileSync('examples/gateway.yaml', 'utf8'));
    expect(readRollout(mergePatch(rollout.toJS(), value)).findings).toEqual([]);
  } else if (value.kind) {
    expect(readManifests([{ file: page, text }], { knowsRollouts: true }).findings).toEqual([]);
  } else expect(OF_OTHERS, `no reader is known for:\n${text}`).toContain(page);
}

async function anchorsOf(page) {
  const headings = (await partsOf(page)).filter(({ type }) => type === 'heading');
  return headings.map(({ heading }) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

describe.each(PAGES)('%s', (page) => {
  it('has only commands that parse', async () => {
    const code = (await partsOf(page)).filter(({ type }) => /^code$|^inlineCode$/.test(type));
    const faults = code.flatMap(({ type, value }) =>
      commandsIn(value).flatMap((words) => faultIn(words, type === 'inlineCode')),
    );
    expect(faults).toEqual([]);
  });

  it('has only YAML that its reader takes', async () => {
    for (const { lang, value } of await partsOf(page))
      if (lang === 'yaml') await readExample(page, value);
  });

  it('has only links that lead somewhere', async () => {
    const broken = [];
    for (const { url } of await partsOf(page)) {
      if (!url || URL.canParse(url)) continue;
      const [path, anchor] = url.split('#');
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(target) || (anchor && !(await anchorsOf(target)).includes(anchor)))
        broken.push(url);
    }
    expect(broken).toEqual([]);
  });
});

it('a wrong command would be found, wherever it stands', () => {
  const text = "A=b sluice gte x\n$ sluice abort x --why 'a b' # c\ncat x | sluice lint > y";
  expect(commandsIn(text).flatMap((words) => faultIn(words))).toEqual([
    expect.stringContaining("unknown command 'gte'"),
    expect.stringContaining("unknown option '--why'"),
    expect.stringContaining("required option '-f"),
  ]);
});

it('the tables in cli.md have every verb, and only what parses', async () => {
  const listed = (await partsOf('docs/cli.md'))
    .filter(({ type }) => type === 'tableRow')
    .flatMap(({ children: [cell] }) => cell.children.filter(({ type }) => type === 'inlineCode'))
    .filter(({ value }) => !value.startsWith('-'))
    .flatMap((part) => commandsIn(`sluice ${textOf(part)}`));
  expect(listed.flatMap((words) => faultIn(words, true))).toEqual([]);
  const text = readFileSync('docs/cli.md', 'utf8');
  const verbs = createProgram('0').commands.map((verb) => verb.name());
  expect(verbs.filter((verb) => !text.includes(`\`${verb}`))).toEqual(['__complete']);
});

it.each(readdirSync('examples').filter((name) => name.endsWith('.yaml')))(
  'examples/%s has not even a warning',
  async (name) => {
    expect(readManifests(await loadManifestFiles([`examples/${name}`])).findings).toEqual([]);
  },
);
