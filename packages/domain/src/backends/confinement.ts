import { destinationsOf } from './destinations.ts';
import { ifSet, type Setting, type Settings, without } from './settings.ts';

/** Values are write-only, so a database's token must not read the organization's by having them sent to it. */
export function confinementProblem(settings: Settings): string | undefined {
  if (!Object.values(settings).some(({ confined }) => confined)) return undefined;
  const approved = [without(settings, ({ confined }) => confined), organizationAlone(settings)];
  const keys = strayCredentials(settings, approved)
    .filter(({ source }) => source === 'org')
    .map(({ key }) => key);
  if (keys.length === 0) return undefined;
  return `A token limited to this database changed where this backend's requests go, so the organization's credentials do not follow. Set ${keys.join(' and ')} on the database (empty will do).`;
}

export function organizationAlone(settings: Settings): Settings {
  return without(settings, ({ source }) => source !== 'org');
}

/**
 * The credentials that `settings` would show to someone whom none of the `approved` settings show them to.
 * Comparing outcomes, not keys, catches every way of getting there.
 */
export function strayCredentials(settings: Settings, approved: readonly Settings[]): Setting[] {
  const known = new Set(approved.flatMap((other) => [...exposures(other).keys()]));
  const stray = [...exposures(settings)].filter(([exposure]) => !known.has(exposure));
  return [...new Set(stray.map(([, credential]) => credential))];
}

/** Each pairing of a credential with who gets to see it, and that credential. */
function exposures(settings: Settings): Map<string, Setting> {
  const found = new Map<string, Setting>();
  // Whoever picks the trusted certificates can pose as the host.
  const trusted = identify(ifSet(settings.certificate));
  for (const { tls, authority, from } of destinationsOf(settings)) {
    for (const credential of [from.headers, ifSet(settings.clientKey)]) {
      if (credential)
        found.set(`${identify(credential)} ${authority} ${tls ? trusted : 'plain'}`, credential);
    }
  }
  return found;
}

function identify(setting: Setting | undefined): string {
  return setting ? `${setting.source}/${setting.key}@${setting.version}` : 'none';
}
