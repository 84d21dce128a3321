// npm runs this before it packs, and when it installs Outfall from a git URL. It also runs it after every install
// in the checkout, where it must do nothing.
import { execFileSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';

const { npm_command: command, npm_config_local_prefix: project, npm_execpath: npm } = process.env;
const packing = command === 'pack' || command === 'publish';
const inCheckout = realpathSync(project ?? '.') === realpathSync('.');

// Stdout is left to npm, which prints the tarball's name there.
const node = (...args) => execFileSync(process.execPath, args, { stdio: ['ignore', 2, 2] });

if (packing && !existsSync('node_modules')) node(npm, 'run', '--silent', '--no-dry-run', 'setup');
if (packing || !inCheckout) node('scripts/build.ts', '--declarations');
