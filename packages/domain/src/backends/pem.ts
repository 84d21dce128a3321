import { createHash, createPrivateKey, createPublicKey, type KeyObject, X509Certificate } from 'node:crypto';
import { invalid } from './invalid.ts';

export interface Pem {
  readonly text: string;
  /** For a client certificate or key it names the public key, so the two can be matched undecrypted. */
  readonly outline: string;
}

interface Block {
  readonly label: string;
  readonly body: string;
}

const CURVES = ['prime256v1', 'secp384r1', 'secp521r1'];
const UNUSABLE =
  'is of a kind that the collector cannot use. It takes RSA of 1024 bits or more, Ed25519, and P-256, P-384 or P-521 as a named curve. A certificate needs a positive serial number and host names in ASCII.';

export function readAuthorities(key: string, text: string): Pem {
  const certificates = readCertificates(key, text);
  // The collector skips the ones that it cannot read, and stops only if none is left.
  if (!certificates.some(isUsableCertificate)) throw invalid(key, UNUSABLE);
  return { text: certificates.join(''), outline: 'PEM' };
}

export function readClientCertificate(key: string, text: string): Pem {
  const chain = readCertificates(key, text);
  const [leaf] = chain;
  if (!leaf || !isUsableCertificate(leaf)) throw invalid(key, UNUSABLE);
  return { text: chain.join(''), outline: outlinePublicKey(leaf.publicKey) };
}

export function readClientKey(key: string, text: string): Pem {
  if (/BEGIN ENCRYPTED|Proc-Type: *4, *ENCRYPTED/.test(text)) {
    throw invalid(key, 'is protected by a passphrase. Remove it first, with: openssl pkey -in FILE');
  }
  const [block, ...others] = readBlocks(key, text, 'PRIVATE KEY');
  if (!block || others.length > 0) throw invalid(key, "holds several private keys. Give only the client's.");
  const privateKey = parseBlock(key, block, createPrivateKey);
  const publicKey = createPublicKey(privateKey);
  if (!isUsableKey(publicKey) || !isPlainlyEncoded(publicKey)) throw invalid(key, UNUSABLE);
  return {
    text: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
    outline: outlinePublicKey(publicKey),
  };
}

function readCertificates(key: string, text: string): X509Certificate[] {
  return readBlocks(key, text, 'CERTIFICATE').map((block) =>
    parseBlock(key, block, (pem) => {
      const certificate = new X509Certificate(pem);
      // The public key is parsed only when it is first read, and may be the damaged part.
      certificate.publicKey;
      return certificate;
    }),
  );
}

/** Takes the blocks of one kind, so a file that holds both certificate and key serves for either. */
function readBlocks(key: string, text: string, kind: string): Block[] {
  const sections = text.split('-----BEGIN ').slice(1);
  if (sections.length === 0) {
    throw invalid(key, 'is not PEM. Give the PEM text itself, from -----BEGIN on, not the path of a file.');
  }
  const blocks = sections.map((section) => {
    const [, label, body] = /^([A-Z0-9 ]{1,40})-----([^-]*)-----END \1-----/.exec(section) ?? [];
    if (label === undefined || body === undefined) {
      throw invalid(key, 'has a PEM block that is cut short. Copy it again, through its -----END line.');
    }
    return { label, body };
  });
  const wanted = blocks.filter(({ label }) => label.endsWith(kind));
  if (wanted.length === 0) throw invalid(key, `has no ${kind} block. Check that it is the right file.`);
  return wanted;
}

/** Forms and JSON turn line breaks into spaces or a literal `\n`, so the block is laid out afresh. */
function parseBlock<Parsed>(key: string, { label, body }: Block, parse: (pem: string) => Parsed): Parsed {
  const lines = body.replace(/\s|\\[rn]/g, '').replace(/.{1,64}/g, '$&\n');
  try {
    return parse(`-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`);
  } catch {
    throw invalid(key, 'has a PEM block that is damaged or in an unknown format. Copy it again.');
  }
}

/** Node reads more kinds than Go, in which the collector is written. */
function isUsableKey({ asymmetricKeyType: type, asymmetricKeyDetails: details }: KeyObject): boolean {
  if (type === 'rsa') return (details?.modulusLength ?? 0) >= 1024;
  return type === 'ec' ? CURVES.includes(details?.namedCurve ?? '') : type === 'ed25519';
}

function isUsableCertificate({ publicKey, serialNumber, subjectAltName = '' }: X509Certificate): boolean {
  // Node writes a byte outside ASCII as a JSON escape.
  const hasNonAsciiName = /(?:DNS|email|URI):"[^"]*\\u00[89a-f]/.test(subjectAltName);
  return (
    isUsableKey(publicKey) && isPlainlyEncoded(publicKey) && !serialNumber.startsWith('-') && !hasNonAsciiName
  );
}

/** Go wants a curve by its name, where some tools spell out its parameters. A JWK can only name it. */
function isPlainlyEncoded(publicKey: KeyObject): boolean {
  const plain = createPublicKey({ key: publicKey.export({ format: 'jwk' }), format: 'jwk' });
  return outlinePublicKey(plain) === outlinePublicKey(publicKey);
}

function outlinePublicKey(publicKey: KeyObject): string {
  const digest = createHash('sha256').update(publicKey.export({ type: 'spki', format: 'der' }));
  return `PEM for public key ${digest.digest('hex').slice(0, 16)}`;
}
