/** Where the run's global setup hands out the servers that all test files share. */
export const SHARED_SERVERS_VARIABLE = 'OUTFALL_TEST_SHARED_SERVERS';

export type SharedServer = 'postgres' | 'kafka';

/** The address of a shared server. The first test file to ask starts it. */
export async function sharedAddress(server: SharedServer): Promise<string> {
  const origin = process.env[SHARED_SERVERS_VARIABLE];
  if (!origin) throw new Error(`Only vitest runs a shared ${server} server. Start a private one instead.`);

  const response = await fetch(`${origin}/${server}`);
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text;
}
