import { Refusal } from '@outfall/domain';
import type { FastifyRequest } from 'fastify';

export function bearerOf({ headers }: FastifyRequest): string {
  const token = /^bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];
  if (!token)
    throw new Refusal('unauthenticated', 'Send a token in the header "Authorization: Bearer TOKEN".');
  return token;
}
