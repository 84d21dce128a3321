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
    const { code, body } = error as { code?: unknown; body?: unknown };
    // A timeout has a numeric code too.
    const status = typeof code === 'number' && !(error instanceof DOMException) ? code : undefined;
    super(
      status === undefined
        ? `Could not ${action}: Kubernetes did not answer (${causeOf(error as Failure)}).`
        : `Could not ${action}: Kubernetes answered ${status} ${STATUS_CODES[status]}.${ADVICE[status] ?? ''}`,
    );
    this.status = status;
    this.alreadyExists = status === 409 && /"reason": ?"AlreadyExists"/.test(String(body));
  }
}

interface Failure {
  readonly name?: string;
  readonly code?: unknown;
  readonly cause?: unknown;
}

/** `fetch` wraps every failure in a `TypeError`. Messages are left out, since a parser's quotes its input. */
function causeOf({ name, code, cause }: Failure): string | undefined {
  if (cause instanceof Error) return causeOf(cause);
  return typeof code === 'string' ? code : name;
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
