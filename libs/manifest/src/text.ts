/** A file's bytes as text: UTF-8, or UTF-16 as Windows PowerShell writes it. Drops the BOM. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

// Without a BOM, YAML tells UTF-16 by the zero byte of its first character, which is ASCII.
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  return 'utf-8';
}
