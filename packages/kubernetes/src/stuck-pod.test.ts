import { expect, test } from 'vitest';
import { stuckPod } from './stuck-pod.ts';

/** Each word is a pod, by ordinal: its template, then `+` if it is ready. `-` is no pod. */
function choose(words, { replicas, partition, observedGeneration = 2 } = {}) {
  const pods = words.split(' ').map((word, index) => ({
    metadata: {
      name: `db-${index}`,
      labels: { 'controller-revision-hash': word.replace('+', '') },
      ownerReferences: word === '-' ? [] : [{ uid: 'set' }],
    },
    status: { conditions: [{ type: 'Ready', status: word.endsWith('+') ? 'True' : 'False' }] },
  }));
  const set = {
    metadata: { uid: 'set', generation: 2 },
    spec: { replicas, updateStrategy: { rollingUpdate: { partition } } },
    status: { observedGeneration, updateRevision: 'new' },
  };
  return stuckPod(set, pods)?.metadata.name;
}

test.for([
  ['the broken pod of a rollback', 'new+ new+ bad', {}, 'db-2'],
  ['the lowest of several', 'old+ old old', {}, 'db-1'],
  ['no pod that is ready', 'old+ old+', {}, undefined],
  ['none while a new pod is starting', 'old old+ new', {}, undefined],
  ['none while the one before is being replaced', '- old', {}, undefined],
  ['none below the partition', 'old old+', { partition: 1 }, undefined],
  ['none before Kubernetes knows the new template', 'bad', { observedGeneration: 1 }, undefined],
  ['the highest of several that a stop waits for', 'new new+ new', { replicas: 0 }, 'db-2'],
  ['none that a stop gets past by itself', 'new+ new', { replicas: 0 }, undefined],
  ['none before its turn in a stop', 'new new new+', { replicas: 0 }, undefined],
])('deletes %s', ([, pods, options, expected]) => {
  expect(choose(pods, options)).toBe(expected);
});
