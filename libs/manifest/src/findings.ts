import type { Problem } from '@sluice/manifest-core';

/** Lines and columns count from 1. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export interface Finding extends Problem, Position {}

export function hasErrors(problems: readonly Problem[]): boolean {
  return problems.some(({ severity }) => severity === 'error');
}

/** `file:line:column: severity: field: message`, on one line that is safe to print. */
export function formatFinding(finding: Problem | Finding): string {
  const place = 'file' in finding ? `${finding.file}:${finding.line}:${finding.column}` : '';
  const parts = [place, finding.severity, finding.field, finding.message];
  return printable(parts.filter((part) => part !== '').join(': '));
}

/** Spells out control characters, so that a file's text cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}
