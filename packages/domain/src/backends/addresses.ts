import ipaddr from 'ipaddr.js';
import { parse as parseDomain } from 'tldts';
import { Refusal } from '../refusal.ts';
import { splitEndpoint } from './endpoint.ts';
import { ENDPOINT_SETTINGS, parseKey } from './keys.ts';
import { PROJECT_KEYS } from './settings.ts';

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Range = readonly [Address, number];

/** The internal destinations that tenants may name. */
export interface AllowList {
  /** Exact names, and `*.suffix` for every name under one. */
  readonly hosts: readonly string[];
  readonly ranges: readonly Range[];
}

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');
/** Azure's platform endpoint, the one metadata address in public space. */
const AZURE_WIRE_SERVER = '168.63.129.16';

/** For the operator, who may name any address. */
export const ALLOW_EVERYTHING: AllowList = { ...parseAllowList('0.0.0.0/0,::/0'), hosts: ['*'] };

export function parseAllowList(text: string): AllowList {
  const hosts: string[] = [];
  const ranges: Range[] = [];
  for (const item of text.split(/[\s,]+/).filter(Boolean)) {
    const range = parseRange(bareHost(item));
    if (range) ranges.push(range);
    else if (/^(?:\*\.)?(?:[\w-]+\.)*[a-z_][\w-]*$/.test(bareHost(item))) hosts.push(bareHost(item));
    else {
      throw new Error(
        `${JSON.stringify(item)} is not a host name, an address or a CIDR range. Write it like tempo.internal, *.svc.cluster.local or 10.0.0.0/8, with no scheme or port.`,
      );
    }
  }
  return { hosts, ranges };
}

/** Only the usual spelling: `10/8` and `010.0.0.0/8` would open ranges other than they seem to. */
function parseRange(text: string): Range | undefined {
  const [address = '', prefix] = text.split('/');
  const isIPv4 = ipaddr.IPv4.isValidFourPartDecimal(address);
  if (!isIPv4 && !ipaddr.IPv6.isValid(address)) return undefined;
  const cidr = prefix === undefined ? `${address}/${isIPv4 ? 32 : 128}` : text;
  return ipaddr.isValidCIDR(cidr) ? ipaddr.parseCIDR(cidr) : undefined;
}

/** Whether an IP address is public or listed. */
export function isAddressAllowed(text: string, allow: AllowList): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = withoutIPv6Wrapping(ipaddr.parse(text));
  return isPublicAddress(address) || allow.ranges.some((range) => isWithin(address, range));
}

/** Whether the operator vouches for a name, wherever it leads. */
export function isHostListed(host: string, allow: AllowList): boolean {
  const name = bareHost(host);
  return allow.hosts.some((listed) =>
    listed.startsWith('*') ? name.endsWith(listed.slice(1)) : name === listed,
  );
}

/** Judges a URL's host by its text alone. Where a public name leads is known only on connecting. */
export function isHostAllowed(host: string, allow: AllowList): boolean {
  const name = bareHost(host);
  if (ipaddr.isValid(name)) return isAddressAllowed(name, allow);
  if (name === 'localhost' && isAddressAllowed('127.0.0.1', allow)) return true;
  return isHostListed(name, allow) || isPublicName(name);
}

/** `key` is a canonical key or the project file's. Anything but an endpoint passes. */
export function checkEndpointAllowed(key: string, setting: string, allow: AllowList): void {
  const name = key === PROJECT_KEYS.endpoint ? 'endpoint' : parseKey(key)?.setting;
  if (name === undefined || !ENDPOINT_SETTINGS.includes(name) || setting === '') return;
  if (isHostAllowed(splitEndpoint(setting).host, allow)) return;
  throw new Refusal(
    'address_not_allowed',
    `${key} names a loopback, private or cluster-internal address. Use a public one, or ask the operator to list it in OUTFALL_EGRESS_ALLOW.`,
  );
}

function bareHost(host: string): string {
  return host.toLowerCase().replace(/^\[(.*)\]$|\.$/, '$1');
}

function withoutIPv6Wrapping(address: Address): Address {
  const wrapsIPv4 = address.range() === 'ipv4Mapped' || isWithin(address, NAT64);
  return wrapsIPv4 ? ipaddr.fromByteArray(address.toByteArray().slice(12)) : address;
}

function isWithin(address: Address, [network, bits]: Range): boolean {
  return address.kind() === network.kind() && address.match(network, bits);
}

function isPublicAddress(address: Address): boolean {
  if (address.range() !== 'unicast') return false;
  return address.kind() === 'ipv6'
    ? isWithin(address, GLOBAL_IPV6)
    : address.toString() !== AZURE_WIRE_SERVER;
}

/**
 * A cluster resolves `tempo` and `tempo.monitoring` through its search path, so no list of internal suffixes
 * can be complete. A name is public only under a top-level domain that exists, or one kept for examples.
 */
function isPublicName(name: string): boolean {
  if (!name.includes('.') || /\.arpa$|\.svc\.cluster\./.test(name) || name === 'metadata.goog') return false;
  return (
    /\.(?:example|invalid|test)$/.test(name) || parseDomain(name, { extractHostname: false }).isIcann === true
  );
}
