import { setTimeout as sleep } from 'node:timers/promises';
import type { Admin } from 'kafkajs';
import { type BusSettings, TOPICS } from './bus.ts';
import type { Session } from './session.ts';

const REPLICAS = 3;
const POLL_MS = 25;
/** Whatever the brokers' defaults are: kafkajs reads no codec but gzip, and compaction would drop events. */
const TOPIC_CONFIG = [
  { name: 'compression.type', value: 'producer' },
  { name: 'cleanup.policy', value: 'delete' },
];

/** A topic's or group's name on the broker. */
export function prefixed({ prefix }: BusSettings, name: string): string {
  return `${prefix}.${name}`;
}

/** Creates only what is missing, so topics made beforehand need no right to create any. */
export async function ensureTopics(session: Session, settings: BusSettings): Promise<void> {
  const admin = session.kafka.admin();
  await admin.connect();
  const existing = await admin.listTopics();
  const missing = TOPICS.map((topic) => prefixed(settings, topic)).filter((name) => !existing.includes(name));

  if (missing.length > 0) {
    const { partitions: numPartitions } = settings;
    if (!numPartitions) {
      throw new Error(`There is no topic ${missing[0]}. Check the prefix, or wait for Outfall to create it`);
    }
    const replicationFactor =
      settings.replicationFactor ?? Math.min(REPLICAS, (await admin.describeCluster()).brokers.length);
    await admin.createTopics({
      topics: missing.map((topic) => ({
        topic,
        numPartitions,
        replicationFactor,
        configEntries: TOPIC_CONFIG,
      })),
      // On KRaft this wait throws while the broker has not yet heard of the topic.
      waitForLeaders: false,
    });
    while (!session.ended && !(await haveLeaders(admin, missing))) await sleep(POLL_MS);
  }
  await admin.disconnect();
}

/** Only a leader that has opened a partition can tell its offsets. */
async function haveLeaders(admin: Admin, topics: readonly string[]): Promise<boolean> {
  try {
    for (const topic of topics) await admin.fetchTopicOffsets(topic);
    return true;
  } catch {
    return false;
  }
}
