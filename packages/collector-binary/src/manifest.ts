import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const MANIFEST = join('deploy', 'collector', 'manifest.yaml');

/** The source and the bundle lie at different depths below the package's root, so this looks upwards. */
export function manifestPath(folder = dirname(fileURLToPath(import.meta.url))): string {
  const candidate = join(folder, MANIFEST);
  if (existsSync(candidate)) return candidate;
  if (dirname(folder) === folder) throw new Error(`${MANIFEST} is missing. Install Outfall again.`);
  return manifestPath(dirname(folder));
}
