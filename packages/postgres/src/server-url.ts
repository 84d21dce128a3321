import { Refusal, type Secret } from '@outfall/domain';

// An @ or # past the host means that a password's / ? or # ended the host early.
const SHAPE = /^postgres(ql)?:\/\/[^/?#]*([/?][^@#]*)?$/;

/** pg would read part of a mistyped URL's password as a host or database, and name it in its errors. */
export function connectionString(url: Secret): string {
  const text = url.reveal().trim();
  // The host is left out for a Unix socket.
  if (SHAPE.test(text) && URL.canParse(text.replace('@/', '@localhost/'))) return text;
  throw new Refusal(
    'invalid',
    'The database URL must look like postgres://USER:PASSWORD@HOST:5432/DATABASE. ' +
      'Percent-encode any of / ? # @ inside its parts, for example / as %2F.',
  );
}
