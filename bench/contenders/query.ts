import pg from 'pg';

export async function query<Row extends object>(databaseUrl: string, statement: string): Promise<Row[]> {
  const client = new pg.Client(databaseUrl);
  await client.connect();
  return (await client.query(statement).finally(() => client.end())).rows;
}

export async function count(databaseUrl: string, from: string): Promise<number> {
  const [row] = await query<{ count: string }>(databaseUrl, `select count(*) from ${from}`);
  return Number(row?.count);
}
