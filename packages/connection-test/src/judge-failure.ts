import type { EgressError, EgressFailure } from '@outfall/egress';
import type { Outcome, Verdict } from './outcome.ts';

const FAILURES: Readonly<Record<EgressFailure, readonly [Outcome, advice: string]>> = {
  blocked: ['address_not_allowed', 'Use a public address, or ask the operator to list it.'],
  dns: ['dns_failure', 'Check its spelling.'],
  refused: ['refused', 'Check the port.'],
  timeout: ['timed_out', 'Check the port, and any firewall on the way.'],
  tls: ['tls_failure', 'Check the certificates, and that this port speaks TLS.'],
  broken: [
    'wrong_protocol',
    'Check the scheme, the protocol and the port: usually 4317 for gRPC and 4318 for HTTP.',
  ],
};

/** By OpenSSL's code for the failure. The first match wins. */
const TLS_ADVICE: readonly (readonly [RegExp, string])[] = [
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH/, 'This port does not speak TLS. Use another, or http://.'],
  [/NO_APPLICATION_PROTOCOL/, 'This port does not serve the chosen protocol.'],
  [/ALERT.*(?:CERTIFICATE|UNKNOWN_CA)/, 'The server wants a client certificate that it trusts.'],
  [/ALTNAME/, "The server's certificate does not list this host among its alternative names."],
  [/EXPIRED|NOT_YET_VALID/, "The server's certificate is outside its dates."],
  [
    /SELF_SIGNED|UNABLE_TO/,
    "The server's certificate is not trusted. Give its authority's certificate, as PEM text.",
  ],
];

export function judgeFailure({ failure, code = '', message }: EgressError): Verdict {
  const [outcome, general] = FAILURES[failure];
  const particular = failure === 'tls' ? TLS_ADVICE.find(([pattern]) => pattern.test(code))?.[1] : undefined;
  return { outcome, message: `${message} ${particular ?? general}` };
}
