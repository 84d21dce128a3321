import { COLLECTOR_ENVIRONMENT } from '@outfall/collector-config';

/** `HOME` is where AWS's own files are found. */
const PASSED_ON = /^(PATH|HOME|AWS_\w+|(HTTPS?|NO)_PROXY|(https?|no)_proxy|SSL_CERT_(FILE|DIR))$/;

/** A collector runs a tenant's settings, so it gets what it needs to reach a backend and nothing of Outfall's. */
export function collectorEnvironment(own: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const passed = Object.entries(own).filter(([name]) => PASSED_ON.test(name));
  return { ...Object.fromEntries(passed), ...COLLECTOR_ENVIRONMENT };
}
