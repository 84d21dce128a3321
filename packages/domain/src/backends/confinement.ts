import type { Layers } from '../entry.ts';
import { destinationsOf } from './destinations.ts';
import { holdsCredential, steersRequests } from './keys.ts';
import { gatherSettings, ifSet, type Setting, type Settings, without } from './settings.ts';

/** A credential, and who gets to see it. */
interface Exposure {
  readonly credential: Setting;
  readonly recipient: string;
}

/** Values are write-only, so a database's token must not read a wider token's by having them sent to it. */
export function confinementProblem(settings: Settings): string | undefined {
  const keys = withheld(settings).map(({ key }) => key);
  if (keys.length === 0) return undefined;
  const changed = Object.values(settings).flatMap(({ key, confined }) => (confined ? key : []));
  return `A token limited to this database changed where this backend's requests go, so credentials that a wider token saved do not follow. Set ${keys.join(' and ')} on the database with such a token (empty will do), or check ${changed.join(' and ')} and set ${changed.length > 1 ? 'them' : 'it'} with a wider one.`;
}

/** The keys whose credentials keep a backend inactive, because they may not go where it points. */
export function withheldKeys(layers: Layers): string[] {
  return [...gatherSettings(layers).values()].flatMap(withheld).map(({ key }) => key);
}

/**
 * Who is meant to see the credential that a wider token saves in `key`, along with the keys `beside`. Never a place
 * that only a database's token chose. Saved alone, it keeps those of its `earlier` recipients that are still in use.
 */
export function recipientsOf(
  layers: Layers,
  key: string,
  beside: readonly string[],
  earlier: readonly string[] = [],
): string[] {
  const steers = ({ key: own }: Setting): boolean =>
    !holdsCredential(own) && steersRequests(own) && beside.includes(own);
  const seenBy = (settings: Settings): string[] =>
    exposures(settings).flatMap(({ credential, recipient }) => (credential.key === key ? recipient : []));
  const recipients = [...gatherSettings(layers).values()].flatMap((settings) => [
    ...seenBy(without(settings, ({ confined }) => confined)),
    ...(Object.values(settings).some(steers) ? [] : seenBy(settings).filter((one) => earlier.includes(one))),
  ]);
  return [...new Set(recipients)];
}

export function organizationAlone(settings: Settings): Settings {
  return without(settings, ({ source }) => source !== 'org');
}

/**
 * The credentials that `settings` would show to someone whom they were not saved for, and whom none of the
 * `approved` settings show them to. Comparing outcomes, not keys, catches every way of getting there.
 */
export function strayCredentials(settings: Settings, approved: readonly Settings[]): Setting[] {
  const nameOf = ({ credential, recipient }: Exposure): string => `${identify(credential)} ${recipient}`;
  const known = new Set(approved.flatMap(exposures).map(nameOf));
  const stray = exposures(settings).filter(
    (exposure) => !known.has(nameOf(exposure)) && !exposure.credential.savedFor?.includes(exposure.recipient),
  );
  return [...new Set(stray.map(({ credential }) => credential))];
}

function withheld(settings: Settings): Setting[] {
  if (!Object.values(settings).some(({ confined }) => confined)) return [];
  const approved = [without(settings, ({ confined }) => confined), organizationAlone(settings)];
  return strayCredentials(settings, approved).filter(({ source, savedFor }) => source === 'org' || savedFor);
}

function exposures(settings: Settings): Exposure[] {
  // Whoever picks the trusted certificates can pose as the host.
  const authorities = ifSet(settings.certificate);
  const trusting = authorities ? ` trusting ${identify(authorities)}` : '';
  return destinationsOf(settings).flatMap(({ tls, authority, from }) => {
    const recipient = tls ? `https://${authority}${trusting}` : `http://${authority}`;
    return [from.headers, ifSet(settings.clientKey)].flatMap((credential) =>
      credential ? { credential, recipient } : [],
    );
  });
}

function identify({ source, key, version }: Setting): string {
  return `${source}/${key}@${version}`;
}
