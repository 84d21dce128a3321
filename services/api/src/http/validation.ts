import { quoted, Refusal } from '@outfall/domain';
import type { FastifyInstance } from 'fastify';
import type { z } from 'zod';

/** Requests are parsed by their schemas. Answers are typed by theirs, so they are sent as they are. */
export function useSchemas(app: FastifyInstance): void {
  app.setValidatorCompiler<z.ZodType>(({ schema, httpPart }) => (input) => {
    try {
      return { value: readPart(httpPart === 'body' ? 'body' : 'query', schema, input) };
    } catch (error) {
      if (error instanceof Refusal) return { error };
      throw error;
    }
  });
  app.setSerializerCompiler(() => JSON.stringify);
}

export function readPart<Value>(part: 'body' | 'query', schema: z.ZodType<Value>, input: unknown): Value {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw new Refusal('malformed', describe(part, result.error.issues[0] as z.core.$ZodIssue));
}

function describe(part: string, issue: z.core.$ZodIssue): string {
  if (issue.code === 'unrecognized_keys') {
    return `The ${part} has the unknown field ${quoted(...issue.path, issue.keys[0] ?? '')}.`;
  }
  if (issue.path.length === 0) return `The ${part} must be a JSON object.`;
  const cause = issue.message.replace(/^Invalid (input|option): /, 'is not valid: ');
  return `${quoted(...issue.path)} ${cause}.`;
}
