import type { Layers } from '../entry.ts';
import { Refusal } from '../refusal.ts';
import { destinationsOf } from './destinations.ts';
import { splitEndpoint } from './endpoint.ts';
import { holdsCredential, steersRequests } from './keys.ts';
import { gatherSettings, ifSet, type Setting, type Settings, without } from './settings.ts';

/** A credential, and who gets to see it. */
interface Exposure {
  readonly credential: Setting;
  readonly recipient: string;
  readonly authority: string;
}

/** Values are write-only, so a database's token must not read a wider token's by having them sent to it. */
export function confinementProblem(settings: Settings): string | undefined {
  const keys = keysOf(withheld(settings));
  if (keys.length === 0) return undefined;
  return `A token limited to this database changed where this backend's requests go, so credentials that a wider token saved do not follow. Set ${keys.join(' and ')} on the database with such a token (empty will do). Or, with a wider one, ${stepsToApprove(settings)}.`;
}

/** The keys whose credentials keep a backend inactive, because they may not go where it points. */
export function withheldKeys(layers: Layers): string[] {
  return keysOf([...gatherSettings(layers).values()].flatMap((settings) => withheld(settings)));
}

/** Refuses a wider token's credentials, in `saved`, that would be withheld from a backend that lacked none. */
export function refuseWithheld(before: Layers, after: Layers, saved: readonly string[]): void {
  const earlier = gatherSettings(before);
  for (const [name, settings] of gatherSettings(after)) {
    const stray = withheld(settings).filter(({ credential }) => saved.includes(credential.key));
    if (stray.length === 0 || withheld(earlier.get(name) ?? {}).length > 0) continue;
    const hosts = [...new Set(stray.map(({ authority }) => authority))];
    throw new Refusal(
      'invalid',
      `This save would stop the backend ${name}: ${keysOf(stray).join(' and ')} may not go to ${hosts.join(' or ')} by settings that a token limited to this database chose. To confirm them, ${stepsToApprove(settings)}, before this save or with it.`,
    );
  }
}

/** Whether `endpoint` has the origin of a wider token's that it overwrites. The approval is then not lost. */
export function keepsApproval(endpoint = '', overwritten = '', wasConfined = false): boolean {
  const [next, last] = [splitEndpoint(endpoint), splitEndpoint(overwritten)];
  const isSame = next.scheme === last.scheme && next.host === last.host && next.port === last.port;
  return !wasConfined && last.scheme !== undefined && isSame;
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
  return [...new Set(strayExposures(settings, approved).map(({ credential }) => credential))];
}

function strayExposures(settings: Settings, approved: readonly Settings[]): Exposure[] {
  const nameOf = ({ credential, recipient }: Exposure): string => `${identify(credential)} ${recipient}`;
  const known = new Set(approved.flatMap(exposures).map(nameOf));
  return exposures(settings).filter(
    (exposure) => !known.has(nameOf(exposure)) && !exposure.credential.savedFor?.includes(exposure.recipient),
  );
}

function withheld(settings: Settings, isConfined = ({ confined }: Setting): boolean => confined): Exposure[] {
  if (!Object.values(settings).some(isConfined)) return [];
  const approved = [without(settings, isConfined), organizationAlone(settings)];
  return strayExposures(settings, approved).filter(
    ({ credential }) => credential.source === 'org' || credential.savedFor,
  );
}

/** What a wider token has to do so that nothing is withheld. Settings that make no difference are left out. */
function stepsToApprove(settings: Settings): string {
  const needed = new Set(Object.values(settings).filter(({ confined }) => confined));
  for (const setting of [...needed]) {
    needed.delete(setting);
    if (withheld(settings, (one) => one.confined && !needed.has(one)).length > 0) needed.add(setting);
  }
  const steps = [...needed].map((setting) => {
    const { key, source } = setting;
    if (source === 'project') return `check ${key} and apply the project file again`;
    const isWriteOnly = holdsCredential(key) || setting === settings.certificate;
    return isWriteOnly ? `replace or unset ${key}` : `check ${key} and save it again`;
  });
  return steps.join(', and ');
}

function keysOf(some: readonly Exposure[]): string[] {
  return [...new Set(some.map(({ credential }) => credential.key))];
}

function exposures(settings: Settings): Exposure[] {
  // Whoever picks the trusted certificates can pose as the host.
  const authorities = ifSet(settings.certificate);
  const trusting = authorities ? ` trusting ${identify(authorities)}` : '';
  return destinationsOf(settings).flatMap(({ tls, authority, from }) => {
    const recipient = tls ? `https://${authority}${trusting}` : `http://${authority}`;
    return [from.headers, ifSet(settings.clientKey)].flatMap((credential) =>
      credential ? { credential, recipient, authority } : [],
    );
  });
}

function identify({ source, key, version }: Setting): string {
  return `${source}/${key}@${version}`;
}
