import { parseAllowList } from '@outfall/domain';
import { z } from 'zod';

// Each message completes a sentence that starts with the setting's name.

export const text = z.string({ error: 'must be set' });

export function wholeNumber(min: number, max: number): z.ZodType<number, unknown> {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.string().regex(/^\d+$/, error).transform(Number).pipe(z.number().min(min, error).max(max, error));
}

export function oneOf<const T extends readonly string[]>(choices: T): z.ZodType<T[number], unknown> {
  const error = `must be one of ${choices.join(', ')}`;
  return z.string({ error }).toLowerCase().pipe(z.enum(choices, { error }));
}

export const flag = z.stringbool({ error: 'must be true or false' });

export const masterKey = text.regex(
  /^[A-Za-z0-9+/_-]{43}=?$/,
  'must be 32 bytes in base64. Make one with: openssl rand -base64 32',
);

export const operatorToken = text.min(32, 'must have at least 32 characters');

export const databaseUrl = text.regex(/^postgres(ql)?:\/\//, 'must be a URL that starts with postgres://');

export const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

export const pem = text.includes('-----BEGIN ', {
  error: 'must be PEM text. For a path, add _FILE to the name',
});

const BROKERS_ERROR = 'must be HOST:PORT pairs, comma-separated';

export const brokers = text
  .transform((list) => list.split(/\s*,\s*/).filter(Boolean))
  .pipe(z.array(z.string().regex(/^([\w.-]+|\[[\da-f:]+\]):\d{1,5}$/i, BROKERS_ERROR)).min(1, BROKERS_ERROR));

export const allowList = text.prefault('').transform((list, context) => {
  try {
    return parseAllowList(list);
  } catch (error) {
    context.addIssue(`is not valid: ${(error as Error).message.replace(/\.$/, '')}`);
    return z.NEVER;
  }
});
