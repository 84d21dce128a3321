import {
  type BackendView,
  collect,
  type DatabaseSummary,
  type DatabaseView,
  type OrganizationView,
  type SecretView,
} from '@outfall/client';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { LIVE, NAMES } from './cache.ts';
import { client } from './client.ts';

/** A read that is repeated whenever the scope's log moves. */
export function useLive<Data>(key: readonly unknown[], read: () => Promise<Data>): UseQueryResult<Data> {
  return useQuery({ queryKey: [LIVE, ...key], queryFn: read });
}

export function useOrganizations(): UseQueryResult<OrganizationView[]> {
  return useQuery({ queryKey: [NAMES, 'organizations'], queryFn: () => collect(client.organizations()) });
}

export function useDatabases(organization: string): UseQueryResult<DatabaseSummary[]> {
  return useQuery({
    queryKey: [NAMES, 'databases', organization],
    queryFn: () => collect(client.databases(organization)),
  });
}

export function useDatabase(uri: string): UseQueryResult<DatabaseView> {
  return useLive(['database', uri], () => client.database(uri));
}

export function useBackends(scope: string): UseQueryResult<BackendView[]> {
  return useLive(['backends', scope], () => collect(client.backends(scope)));
}

export function useSecrets(scope: string): UseQueryResult<SecretView[]> {
  return useLive(['secrets', scope], () => collect(client.secrets(scope)));
}
