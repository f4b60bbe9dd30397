export function messageOf(error: unknown): string {
  // A name with several addresses fails once for each, under an error with no message.
  if (error instanceof AggregateError) return error.errors.map(messageOf).join(', ');
  return error instanceof Error ? error.message : String(error);
}
