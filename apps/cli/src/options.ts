// What several verbs declare in the same way.
import { Option, type CommanderError } from 'commander';

export const BAD_INPUT = 2;

/** For `exitOverride`, where exit code 1 means that a check has failed. */
export function exitOnBadInput({ exitCode }: CommanderError): never {
  process.exit(exitCode && BAD_INPUT);
}

export function outputOption(): Option {
  return new Option('-o, --output <format>', 'print for programs').choices(['json', 'yaml']);
}

export function manifestsOption(purpose = ''): Option {
  const help = `${purpose}a file, a folder, or - for standard input; may be repeated`;
  return new Option('-f, --filename <path>', help).argParser(
    (path: string, earlier: readonly string[] = []) => [...earlier, path],
  );
}
