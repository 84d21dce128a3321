import { Refusal } from '@outfall/domain';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { Api } from '../context.ts';
import { Call } from '../http/call.ts';
import { problemOf } from '../http/problems.ts';
import type { LimitRate } from '../http/rate-limit.ts';
import { readPart } from '../http/validation.ts';
import { lifecycleOperations } from './lifecycle.ts';
import { logOperations } from './logs.ts';
import type { Operation } from './operation.ts';
import { reportOperations } from './reports.ts';
import { secretOperations } from './secrets.ts';

export const OPERATIONS = new Map<string, Operation>(
  Object.entries({ ...secretOperations, ...reportOperations, ...lifecycleOperations, ...logOperations }),
);
const DEPLOYING = ['prepare_update', 'submit_update', 'update_db', 'create_service', 'update_service'];

const envelope = z.object({ operation_type: z.string() });

/** The management protocol of Pixeltable's `pxt` client, translated onto the API's own routes. */
export function servePxt(app: FastifyInstance, api: Api, limitRate: LimitRate): void {
  app.post('/pxt', {
    config: { operation: 'pxt' },
    schema: { hide: true },
    async onRequest(request, reply) {
      const token = request.headers['x-api-key'];
      if (typeof token !== 'string') {
        throw new Refusal(
          'unauthenticated',
          'Set PIXELTABLE_API_KEY to a token, which pxt sends as X-api-key.',
        );
      }
      const caller = await api.authenticator.authenticate(token);
      request.call = new Call(api, reply, caller, caller.scope);
      await limitRate(request, reply);
      api.capacities.expectBody(request.call);
    },
    handler(request) {
      const type = readPart('body', envelope, request.body).operation_type;
      const operation = OPERATIONS.get(type);
      if (!operation) throw unsupported(type);
      const call = request.call as Call;
      return api.capacities.run(type in logOperations ? 'telemetry' : 'request', call, operation);
    },
    errorHandler(error, request, reply) {
      const { title, detail } = problemOf(error, request, reply);
      reply.type('text/plain; charset=utf-8').send(`${title} : ${detail}`);
    },
  });

  // The client polls this, with no token, once a receipt has told it that a service is ready.
  app.get('/pxt/health', { schema: { hide: true } }, async () => ({ status: 'ok' }));
}

function unsupported(type: string): Refusal {
  return new Refusal(
    'invalid',
    DEPLOYING.includes(type)
      ? 'Outfall uploads no project and builds no image. To apply the telemetry settings of the project file, run "outfall db update" or "outfall service update".'
      : 'Outfall does not have this operation. Through pxt it manages secrets, and lists, starts, stops, restarts, deletes and reads the logs of databases and services.',
  );
}
