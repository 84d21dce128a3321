/** A secret's key becomes the name of an environment variable. */
export function isKey(text: string): boolean {
  return /^[A-Za-z_]\w*$/.test(text);
}
