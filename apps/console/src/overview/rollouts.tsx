import { collect, type RolloutView } from '@outfall/client';
import { STANDINGS } from '@outfall/domain/browser';
import { shortType } from '@outfall/wording';
import type { ReactNode } from 'react';
import { ProgressBar } from 'react-aria-components';
import { client } from '../api/client.ts';
import { useLive } from '../api/queries.ts';
import { useCommand } from '../api/use-command.ts';
import { useMayAct } from '../session/caller.ts';
import type { PageProps } from '../shell/place.ts';
import { Button } from '../ui/button.tsx';
import { Row, Section } from '../ui/layout.tsx';
import { Badge, Empty, Loaded, type Tone } from '../ui/states.tsx';
import { Time } from '../ui/time.tsx';

const NEWEST = 3;
const MOST_UNFINISHED = 20;
const STATES: Record<RolloutView['state'], [string, Tone]> = {
  running: ['Running', 'info'],
  paused: ['Paused', 'warn'],
  halted: ['Halted', 'bad'],
  failed: ['Failed', 'bad'],
  completed: ['Completed', 'good'],
};

export function Rollouts({ scope }: PageProps): ReactNode {
  return (
    <Section title="Rollouts">
      <Loaded query={useLive(['rollouts', scope], () => readRollouts(scope))}>
        {(rollouts) =>
          rollouts.length === 0 ? (
            <Empty title="No rollouts">One begins when a change reaches running workloads.</Empty>
          ) : (
            <ul className="rows">
              {rollouts.map((rollout) => (
                <RolloutRow key={rollout.id} {...rollout} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

/** A halted rollout stays in sight, however many have come since. */
async function readRollouts(scope: string): Promise<RolloutView[]> {
  const lists = await Promise.all([
    collect(client.rollouts(scope, { unfinished: true, limit: MOST_UNFINISHED }), MOST_UNFINISHED),
    collect(client.rollouts(scope, { limit: NEWEST }), NEWEST),
  ]);
  return [...new Map(lists.flat().map((rollout) => [rollout.id, rollout])).values()];
}

function RolloutRow(rollout: RolloutView): ReactNode {
  const { id, uri, command, actor, time, state, queued, restarting } = rollout;
  const total = STANDINGS.reduce((sum, tally) => sum + rollout[tally], 0);
  const [label, tone] = STATES[state];
  const isHeld = state === 'paused' || state === 'halted';
  const control = useCommand(
    () => (isHeld ? client.resumeRollout(id) : client.pauseRollout(id)),
    `Rollout ${id} was ${isHeld ? 'resumed' : 'paused'}.`,
  );
  const tallies = STANDINGS.filter((tally) => rollout[tally] > 0)
    .map((tally) => `${rollout[tally].toLocaleString('en')} ${tally}`)
    .join(', ');

  const title = (
    <>
      <strong>#{id}</strong>
      <span>
        {shortType({ type: command }).replace('.', ' ')} in {uri}
      </span>
      <Badge tone={tone}>{label}</Badge>
    </>
  );
  const actions = useMayAct(uri) && queued > 0 && (
    <Button isPending={control.isPending} onPress={() => control.mutate()}>
      {isHeld ? 'Resume' : 'Pause'}
    </Button>
  );
  return (
    <Row title={title} actions={actions}>
      {state !== 'completed' && (
        <ProgressBar
          className="meter"
          aria-label={`Rollout ${id}`}
          value={total - queued - restarting}
          maxValue={total}
          valueLabel={tallies}
        >
          {({ percentage }) => <div className={tone} style={{ width: `${percentage}%` }} />}
        </ProgressBar>
      )}
      {tallies && `${tallies} · `}
      <bdi>{actor}</bdi> · <Time at={time} />
    </Row>
  );
}
