// Makes the credentials of docker-compose.yml on its first start, and leaves them alone after that.
// Usage: node generate-credentials.js FOLDER POSTGRES_HOST:PORT
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [folder, postgres] = process.argv.slice(2);

function keep(name, text) {
  const path = join(folder, name);
  if (!existsSync(path)) {
    writeFileSync(`${path}.new`, text, { mode: 0o600, flush: true });
    renameSync(`${path}.new`, path);
  }
  return readFileSync(path, 'utf8').trim();
}

keep('master-key', randomBytes(32).toString('base64'));
keep('operator-token', randomBytes(32).toString('hex'));
const password = keep('postgres-password', randomBytes(32).toString('hex'));
keep('database-url', `postgres://outfall:${password}@${postgres}/outfall`);
