import {
  dryRunQuery,
  pageOf,
  pageQuery,
  type SecretView,
  saveBody,
  savedSchema,
  secretSchema,
} from '@outfall/contract';
import { findScope, versionOf } from '@outfall/domain';
import { pageBy } from '../http/paging.ts';
import { route, SCOPES } from '../http/route.ts';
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
    query: pageQuery,
    answer: pageOf(secretSchema),
    async handle(call) {
      const { organization, database } = findScope((await call.read()).state, call.address);
      const keys = new Map<string, SecretView>();
      for (const key of organization.secrets.keys())
        keys.set(key, { key, scope: 'org', overridesOrg: false });
      for (const key of database?.secrets.keys() ?? [])
        keys.set(key, { key, scope: 'db', overridesOrg: keys.has(key) });
      call.reply.header('etag', `"${versionOf(organization, database)}"`);
      return pageBy(keys.values(), ({ key }) => key, call.query);
    },
  }),
];
