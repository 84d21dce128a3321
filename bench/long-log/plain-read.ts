// The floor: the log's rows in the same pages, through the driver alone. It prints how many milliseconds that took.
import pg from 'pg';

const [, , databaseUrl, head] = process.argv;
const client = new pg.Client(databaseUrl);
await client.connect();

const startedAt = performance.now();
for (let after = 0; after < Number(head); after += 1000) {
  await client.query(
    `select position, version, time, epoch, stream, type, subject, actor, hash, data
    from events where position > $1 order by position limit 1000`,
    [after],
  );
}
console.log(`${performance.now() - startedAt}`);
await client.end();
