/** In the order of the page. Names, defaults and ranges come from the server's own reading of them. */
export const MEANINGS: Readonly<Record<string, string>> = {
  OUTFALL_HOST: 'Where the process listens. It speaks plain HTTP: put TLS in front before you expose it',
  OUTFALL_PORT: 'Its port',
  OUTFALL_LOG_LEVEL: 'Logs are JSON lines on stdout',
  OUTFALL_DATA_DIR: 'Holds the embedded database, generated keys, local pods and their telemetry',
  OUTFALL_DATABASE_URL: 'Postgres 15 or later, in UTF-8',
  OUTFALL_MASTER_KEY:
    '32 bytes in base64. No value can be read without it, so [back it up](../recovery.md#backing-up)',
  OUTFALL_PREVIOUS_MASTER_KEY:
    'The old key, during [a rotation](../audit-and-replay.md#rotating-the-master-key)',
  OUTFALL_OPERATOR_TOKEN: '32 characters or more',
  OUTFALL_EGRESS_ALLOW:
    '[Internal hosts and CIDR ranges](../backends.md#internal-addresses) that tenants may name, comma-separated',
  OUTFALL_RATE_LIMIT: 'Requests a second for each token, on each replica. Operators are exempt',

  OUTFALL_DEBOUNCE_MS: 'The quiet period before an automatic restart',
  OUTFALL_RESTART_DEADLINE_MS: 'How long a workload has to become ready',
  OUTFALL_MAX_RESTARTS: 'How many workloads restart at once',
  OUTFALL_MAX_RESTARTS_PER_ORG: 'The same, in one organization',

  OUTFALL_RUNTIME:
    'Where pods run: [on this machine](../operating.md#local-runtimes) or [in a cluster](../kubernetes.md)',
  OUTFALL_COLLECTOR: "The collector's binary. `outfall collector install` puts one in the cache",
  OUTFALL_MAX_COLLECTORS: 'How many collectors the `process` runtime runs',
  OUTFALL_COLLECTOR_IMAGE: 'The sidecar on Kubernetes',
  KUBECONFIG: 'One file, for the `kubernetes` runtime from outside a cluster',

  OUTFALL_BUILTIN: 'The built-in backend. On Kubernetes, choose `cloudwatch` or `none`',
  OUTFALL_APPLICATION_SCOPE: 'The instrumentation scope whose metrics the built-in backend keeps',
  OUTFALL_CLOUDWATCH_REGION:
    "Required with `cloudwatch`. Credentials come from the process's and the pods' identities",
  OUTFALL_CLOUDWATCH_ENDPOINT: "Replaces AWS's own",

  OUTFALL_KAFKA_BROKERS: '`HOST:PORT`, comma-separated',
  OUTFALL_KAFKA_PREFIX: 'Of topics and consumer groups',
  OUTFALL_KAFKA_PARTITIONS: 'For topics that Outfall creates',
  OUTFALL_KAFKA_REPLICATION: 'The same',
  OUTFALL_KAFKA_TLS: '`true` or `false`',
  OUTFALL_KAFKA_TLS_CA: 'The authorities to trust, as PEM text',
  OUTFALL_KAFKA_TLS_CERT: 'A client certificate, as PEM text',
  OUTFALL_KAFKA_TLS_KEY: 'Its key',
  OUTFALL_KAFKA_SASL_MECHANISM: 'Goes with the next two',
  OUTFALL_KAFKA_SASL_USERNAME: 'The SASL user',
  OUTFALL_KAFKA_SASL_PASSWORD: 'Its password',
};

/** Defaults that depend on the machine, or on another setting. */
export const SPOKEN_DEFAULTS: Readonly<Record<string, string>> = {
  OUTFALL_DATA_DIR: '`~/.local/share/outfall` on Linux',
  OUTFALL_DATABASE_URL: 'Embedded',
  OUTFALL_MASTER_KEY: 'Generated if embedded',
  OUTFALL_OPERATOR_TOKEN: 'Generated if embedded',
  OUTFALL_COLLECTOR: 'The cache, then `PATH`',
  OUTFALL_KAFKA_BROKERS: 'None: services follow the log',
  OUTFALL_KAFKA_REPLICATION: 'Up to 3',
  OUTFALL_KAFKA_TLS: 'On if a certificate or a password is given',
};
