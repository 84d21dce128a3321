// Prints each event of Outfall's log as a line, and goes on from where it stopped.
//
//   OUTFALL_TOKEN=... node examples/consumer.js [CHECKPOINT_FILE]
//
// With OUTFALL_KAFKA_BROKERS it reads from Kafka, and the token must span the fleet.
import { consume, fileCheckpoint } from 'outfall/consumer';

const {
  OUTFALL_URL = 'http://127.0.0.1:4680',
  OUTFALL_TOKEN,
  OUTFALL_KAFKA_BROKERS,
  OUTFALL_KAFKA_PREFIX,
} = process.env;
if (!OUTFALL_TOKEN) {
  console.error('Set OUTFALL_TOKEN. For one: outfall token create pxt:// --name example --role viewer');
  process.exit(2);
}

const stopping = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort());

await consume({
  url: OUTFALL_URL,
  token: OUTFALL_TOKEN,
  kafka: OUTFALL_KAFKA_BROKERS
    ? { brokers: OUTFALL_KAFKA_BROKERS.split(','), prefix: OUTFALL_KAFKA_PREFIX, group: 'example' }
    : undefined,
  checkpoint: fileCheckpoint(process.argv[2] ?? 'outfall.checkpoint'),
  signal: stopping.signal,
  handle({ position, time, type, subject }) {
    console.log(`${position} ${time} ${type} ${subject}`);
  },
  onRewind({ position }) {
    console.log(
      `The log was restored. Events after ${position} are void, and new ones take their positions.`,
    );
  },
});
