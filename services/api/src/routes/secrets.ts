import { asOf, dryRunQuery, pageOf, pageQuery, saveBody, savedSchema, secretSchema } from '@outfall/contract';
import { effectiveEntries } from '@outfall/domain';
import { pageBy } from '../http/paging.ts';
import { route, SCOPES } from '../http/route.ts';
import { layersOfCall } from '../layers-of-call.ts';
import { editOf, save } from '../save.ts';

export const secretRoutes = [
  route({
    operation: 'secrets.save',
    summary: 'Set and unset keys, all at once or not at all',
    method: 'PATCH',
    on: SCOPES,
    path: '/secrets',
    role: 'admin',
    query: dryRunQuery,
    body: saveBody,
    answer: savedSchema,
    handle(call) {
      const edited = { edit: editOf(call, call.body), answer: {} };
      return save(call, () => edited);
    },
  }),

  route({
    operation: 'secrets.list',
    summary: 'List the keys that the scope sets or inherits. Values are never shown',
    method: 'GET',
    on: SCOPES,
    path: '/secrets',
    role: 'viewer',
    query: pageQuery.extend(asOf),
    answer: pageOf(secretSchema),
    async handle(call) {
      const { layers } = await layersOfCall(call);
      const keys = [...effectiveEntries(layers)].map(([key, { scope }]) => ({
        key,
        scope,
        overridesOrg: scope === 'db' && layers.organization.has(key),
      }));
      return pageBy(keys, ({ key }) => key, call.query);
    },
  }),
];
