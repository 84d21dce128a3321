/** An empty one counts as not set, as the server's settings do. */
export function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}
