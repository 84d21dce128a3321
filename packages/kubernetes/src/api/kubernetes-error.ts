import { STATUS_CODES } from 'node:http';

/** The client's own errors embed the response body, which can quote a Secret. Nothing of it is kept here. */
export class KubernetesError extends Error {
  override readonly name = 'KubernetesError';
  /** Absent when no answer came. */
  readonly status?: number;
  /** A 409 also means that a write lost a race, as one under a quota can. */
  readonly alreadyExists: boolean;

  /** `action` completes "Could not". */
  constructor(action: string, error: unknown) {
    const {
      code,
      statusCode = code,
      name,
      body,
    } = error as { code?: unknown; statusCode?: unknown; name?: string; body?: unknown };
    super(
      typeof statusCode === 'number'
        ? `Could not ${action}: Kubernetes answered ${statusCode} ${STATUS_CODES[statusCode]}.${ADVICE[statusCode] ?? ''}`
        : `Could not ${action}: Kubernetes did not answer (${code ?? name}).`,
    );
    if (typeof statusCode === 'number') this.status = statusCode;
    this.alreadyExists = statusCode === 409 && /"reason": ?"AlreadyExists"/.test(String(body));
  }
}

const ADVICE: Readonly<Record<number, string>> = {
  403: " Outfall's operator should check its role bindings, and the namespace's quotas and policies.",
};

export function hasStatus(error: unknown, ...statuses: number[]): error is KubernetesError {
  return error instanceof KubernetesError && statuses.includes(error.status ?? 0);
}

/** For `catch`: answers with nothing in place of these statuses. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
    return undefined;
  };
}
