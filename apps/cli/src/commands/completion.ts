import { Argument, type Command } from 'commander';
import { connect, type RemoteFlags } from '../remote';
import { print } from '../terminal';

// Each shell asks `sluice __complete`, so the scripts never fall behind the verbs.
const SCRIPTS = {
  bash: `_sluice() { mapfile -t COMPREPLY < <(sluice __complete "\${COMP_WORDS[@]:1:COMP_CWORD}"); }
complete -o default -F _sluice sluice`,
  zsh: `_sluice() { compadd -- \${(f)"$(sluice __complete "\${(@)words[2,CURRENT]}")"} || _files; }
compdef _sluice sluice`,
  fish: `complete -c sluice -a '(sluice __complete (commandline -opc)[2..] (commandline -ct | string collect -a))'`,
};

/** A prompt must not hang on a server that is away. */
const PATIENCE_MS = 1500;

export function registerCompletion(program: Command): void {
  program
    .command('completion')
    .description('print a script for your shell, as in: source <(sluice completion bash)')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => print(...SCRIPTS[shell].split('\n')));

  program
    .command('__complete', { hidden: true })
    .argument('[words...]')
    .helpOption(false)
    .allowUnknownOption()
    .passThroughOptions()
    .action(async (words: string[]) => {
      const typed = words.at(-1) ?? '';
      print(
        ...(await candidates(program, words.slice(0, -1), typed)).filter((each) =>
          each.startsWith(typed),
        ),
      );
    });
}

async function candidates(
  program: Command,
  before: readonly string[],
  typed: string,
): Promise<readonly string[]> {
  const verb = before.reduce(
    (parent, word) =>
      parent.commands.find((each) => [each.name(), ...each.aliases()].includes(word)) ?? parent,
    program,
  );
  const option = verb.options.find(({ short, long }) =>
    [short, long].includes(before.at(-1) ?? ''),
  );
  if (option?.required) return option.argChoices ?? [];
  if (typed.startsWith('-'))
    return verb.options.flatMap(({ long, hidden }) => (long && !hidden ? long : []));
  if (verb.commands.length > 0)
    return verb
      .createHelp()
      .visibleCommands(verb)
      .map((each) => each.name());
  if (!verb.usage().includes('NAME')) return verb.registeredArguments[0]?.argChoices ?? [];
  const valueOf = (...flags: string[]): string | undefined =>
    before.findLast((_, at) => flags.includes(before[at - 1] ?? ''));
  const flags: RemoteFlags = { server: valueOf('--server') };
  try {
    return (
      await connect(flags, PATIENCE_MS).list({
        cluster: valueOf('--cluster'),
        namespace: valueOf('-n', '--namespace') ?? 'default',
      })
    ).map(({ name }) => name);
  } catch {
    return [];
  }
}
