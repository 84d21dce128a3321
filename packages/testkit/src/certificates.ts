import { generate } from 'selfsigned';

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** PEM text. The server's certificate is for `localhost` and `127.0.0.1`. */
export interface Certificates {
  readonly authority: string;
  readonly server: KeyPair;
  readonly client: KeyPair;
}

type Options = NonNullable<Parameters<typeof generate>[1]>;

/** A new authority, with a server and a client certificate that it signed. */
export async function createCertificates(): Promise<Certificates> {
  const ca = await issue('Outfall test authority', {
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', keyCertSign: true, critical: true },
    ],
  });
  const server = await issue('localhost', {
    ca,
    extensions: [
      { name: 'extKeyUsage', serverAuth: true },
      {
        name: 'subjectAltName',
        altNames: [
          { type: 2, value: 'localhost' },
          { type: 7, ip: '127.0.0.1' },
        ],
      },
    ],
  });
  const client = await issue('Outfall test client', {
    ca,
    extensions: [{ name: 'extKeyUsage', clientAuth: true }],
  });
  return { authority: ca.cert, server, client };
}

async function issue(name: string, options: Options): Promise<KeyPair> {
  const pems = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    ...options,
  });
  return { cert: pems.cert, key: pems.private };
}
