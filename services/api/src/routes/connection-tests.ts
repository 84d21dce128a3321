import { testBackend } from '@outfall/connection-test';
import { backendTestSchema, testBackendBody } from '@outfall/contract';
import {
  ALLOW_EVERYTHING,
  type AllowList,
  type Author,
  addBackendEdit,
  type Backend,
  findScope,
  isHostAllowed,
  layersAt,
  planConnectionTest,
  providerKeys,
  Refusal,
} from '@outfall/domain';
import { createGuard } from '@outfall/egress';
import { readValues, valueId } from '@outfall/keyring';
import { route, SCOPES } from '../http/route.ts';
import { editOf } from '../save.ts';

export const connectionTestRoutes = [
  route({
    operation: 'backends.test',
    summary: 'Send each signal an empty export, with saved or unsaved settings',
    method: 'POST',
    on: SCOPES,
    path: '/backends/:backend/test',
    role: 'admin',
    work: 'test',
    body: testBackendBody,
    answer: backendTestSchema,
    async handle(call) {
      const { api, address, body } = call;
      const name = call.param('backend');
      if (body?.form && (body.set ?? body.unset))
        throw new Refusal('malformed', 'Give either form, or set and unset.');

      const { state } = await call.read();
      const { organization, database = organization } = findScope(state, address);
      const layers = layersAt(state, address);
      const keys = body?.form
        ? addBackendEdit(layers, name, providerKeys({ ...body.form, name }).keys)
        : body;
      const { set, unset } = editOf(call, keys ?? {});
      const { backend, stored, given } = planConnectionTest(layers, name, {
        set: new Map(set.map(({ key, value }) => [key, value])),
        unset,
      });

      const refs = stored.map(({ key, source, version }) => {
        const scopeId = source === 'db' ? database.id : organization.id;
        return { organizationId: organization.id, scopeId, key, version };
      });
      const values = await readValues(api.db, api.keyring, refs);
      const credentials = new Map(given);
      for (const ref of refs) {
        const value = values.get(valueId(ref));
        if (!value) throw new Refusal('conflict', `${ref.key} was erased just now. Try again.`);
        credentials.set(ref.key, value);
      }
      const results = await testBackend(backend, credentials, createGuard(allowedFor(backend, call.author)));
      if (results.length === 0)
        throw new Refusal('invalid', `${backend.name} is built in, and has no endpoint to test.`);
      return { backend: backend.name, ok: results.every(({ outcome }) => outcome === 'accepted'), results };
    },
  }),
];

/**
 * The operator may test an address that is plainly internal, since only the operator can have named it.
 * A public name may be a tenant's and lead anywhere, so it is checked whoever asks.
 */
function allowedFor({ routes }: Backend, { caller, allow }: Author): AllowList {
  const hosts = Object.values(routes).map(
    ({ protocol, target }) => new URL(protocol === 'grpc' ? `http://${target}` : target).hostname,
  );
  return caller.role === 'operator' && !hosts.some((host) => isHostAllowed(host, allow))
    ? ALLOW_EVERYTHING
    : allow;
}
