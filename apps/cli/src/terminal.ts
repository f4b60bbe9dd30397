// Everything that the CLI prints passes through here, so that nobody's text can drive a terminal.

export function print(...lines: readonly string[]): void {
  for (const line of lines) process.stdout.write(`${escapeControls(line)}\n`);
}

export function printError(line: string): void {
  process.stderr.write(`${escapeControls(line)}\n`);
}

export type Format = 'json' | 'yaml';

export async function printData(value: unknown, format: Format): Promise<void> {
  if (format === 'json')
    return JSON.stringify(value, null, 2)
      .split('\n')
      .forEach((line) => print(line));
  const { stringify } = await import('yaml');
  // Only in double quotes does an escape keep its meaning.
  const text = stringify(value, {
    defaultStringType: 'QUOTE_DOUBLE',
    defaultKeyType: 'PLAIN',
    lineWidth: 0,
    doubleQuotedAsJSON: true,
  });
  for (const line of ['---', ...text.trimEnd().split('\n')]) print(line);
}

interface OutputFlags {
  readonly output?: Format;
}

/** The reply itself with `-o`, and otherwise the lines. */
export async function printReply(
  { output }: OutputFlags,
  reply: object,
  ...lines: string[]
): Promise<void> {
  return output ? printData(reply, output) : print(...lines);
}

/** That there is nothing goes to standard error, as with kubectl. */
export async function printList<Item>(
  { output }: OutputFlags,
  items: readonly Item[],
  view: (items: readonly Item[]) => readonly string[],
  ifEmpty: string,
): Promise<void> {
  if (output) return printData({ items }, output);
  return items.length > 0 ? print(...view(items)) : printError(ifEmpty);
}

/** Returns a function that prints lines in place of those it printed last. It needs a terminal. */
export function redrawing(): (lines: readonly string[]) => void {
  const { stdout } = process;
  let height = 0;
  return (lines) => {
    // A line that wrapped, or scrolled off the top, could not be taken back.
    const fitted = lines
      .slice(0, (stdout.rows || Infinity) - 1)
      .map((line) => escapeControls(line).slice(0, (stdout.columns || 80) - 1));
    const back = height > 0 ? `\x1b[${height}A\r\x1b[J` : '';
    stdout.write(`${back}${fitted.join('\n')}\n`);
    height = fitted.length;
  };
}

/** Lines up the columns. The last one is not padded, so it may be long. */
export function table(rows: readonly (readonly string[])[]): readonly string[] {
  const cells = rows.map((row) => row.map(escapeControls));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** As JSON escapes them, so that `-o json` keeps its meaning. */
function escapeControls(text: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, escape);
}
