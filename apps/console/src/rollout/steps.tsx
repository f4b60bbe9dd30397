import type { RolloutStatus } from '@sluice/domain';
import type { VNode } from 'preact';
import { Card } from '../parts/card';
import { stepsOf } from './step-names';

type Props = Pick<RolloutStatus, 'steps' | 'currentStep' | 'strategy'>;

export function Steps(rollout: Props): VNode {
  const { currentStep = -1, strategy } = rollout;
  const steps = stepsOf(rollout);
  const kind = strategy === 'blueGreen' ? 'Blue-green' : 'Canary';
  const progress =
    currentStep < 0 ? 'none is running' : `step ${currentStep + 1} of ${steps.length + 1}`;
  return (
    <Card title="Steps" aside={<span class="muted small">{`${kind}, ${progress}`}</span>}>
      <ol class="steps">
        {[...steps, 'promote to stable'].map((step, index) => (
          <li
            key={index}
            class={index < currentStep ? 'done' : undefined}
            aria-current={index === currentStep ? 'step' : undefined}
          >
            <span class="number" aria-hidden="true">
              {index < currentStep ? '✓' : index + 1}
            </span>
            {step}
          </li>
        ))}
      </ol>
    </Card>
  );
}
