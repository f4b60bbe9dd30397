// Everything that the CLI prints passes through here, so that nobody's text can drive a terminal.

export function print(...lines: readonly string[]): void {
  for (const line of lines) process.stdout.write(`${escapeControls(line)}\n`);
}

export function printError(line: string): void {
  process.stderr.write(`${escapeControls(line)}\n`);
}

export function printJson(value: unknown): void {
  print(...JSON.stringify(value, null, 2).split('\n'));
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
