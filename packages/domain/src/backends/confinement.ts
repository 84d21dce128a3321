import { destinationsOf } from './destinations.ts';
import { ifSet, type Setting, type Settings, without } from './settings.ts';

/** A credential, and who gets to see it. */
interface Exposure {
  readonly credential: Setting;
  readonly audience: string;
}

/**
 * The credentials that `settings` would show to someone whom none of the `approved` settings show them to.
 * Comparing outcomes, not keys, catches every way of getting there.
 */
export function strayCredentials(settings: Settings, approved: readonly Settings[]): Setting[] {
  const known = approved.flatMap(exposures);
  const stray = exposures(settings).filter(
    ({ credential, audience }) =>
      !known.some((exposure) => exposure.credential === credential && exposure.audience === audience),
  );
  return [...new Set(stray.map(({ credential }) => credential))];
}

/** Values are write-only, so a database's token must not read the organization's by having them sent to it. */
export function confinementProblem(settings: Settings): string | undefined {
  if (!Object.values(settings).some(({ confined }) => confined)) return undefined;
  const approved = [
    without(settings, ({ confined }) => confined),
    without(settings, ({ source }) => source !== 'org'),
  ];
  const keys = strayCredentials(settings, approved)
    .filter(({ source }) => source === 'org')
    .map(({ key }) => key);
  if (keys.length === 0) return undefined;
  return `A token limited to this database changed where this backend's requests go, so the organization's credentials do not follow. Set ${keys.join(' and ')} on the database (empty will do).`;
}

function exposures(settings: Settings): Exposure[] {
  return destinationsOf(settings).flatMap(({ tls, authority, from }) => {
    // Whoever picks the trusted certificates can pose as the host.
    const trust = ifSet(settings.certificate)?.source ?? 'system';
    const audience = `${authority} ${tls ? trust : 'plain text'}`;
    return [from.headers, ifSet(settings.clientKey)]
      .filter((credential) => credential !== undefined)
      .map((credential) => ({ credential, audience }));
  });
}
