/** A log record's severity is free text, which each logging library spells its own way. */
export function gravityOf(severity: string | null | undefined): 'error' | 'warning' | 'ordinary' {
  if (/^(error|fatal|crit)/i.test(severity ?? '')) return 'error';
  return /^warn/i.test(severity ?? '') ? 'warning' : 'ordinary';
}
