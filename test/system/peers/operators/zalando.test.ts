import { expect } from 'vitest';
import { MAINTENANCE } from '../../../support/policies.ts';
import { eventually } from '../../cluster/lab/processes.ts';
import { PLACEMENT } from './cases/common.ts';
import { zalando } from './cases/zalando.ts';
import { describeOperator } from './lab/index.ts';
import { itTries, resourceOf, tryCases, tryDefaultLimit, tryLargerClaim, tryUndo } from './lab/try-cases.ts';
import { ZALANDO } from './lab/zalando.ts';

describeOperator(ZALANDO, (lab) => {
  tryCases(lab, zalando);
  tryUndo(lab, zalando, PLACEMENT);
  tryLargerClaim(lab, zalando, (size) => ({ volume: { size } }));
  tryDefaultLimit(lab, zalando, 'containers[postgres].resources.limits.cpu', '1');

  itTries(lab, zalando, 'keeps its place in a wave while it has an old pod, although all are ready', async (trial) => {
    await trial.start(resourceOf(zalando), 2);
    await trial.plan({ rule: 'tolerations', add: [MAINTENANCE] });
    // The operator puts off a rollout while Patroni does not answer.
    const { pods } = await trial.state();
    lab.kubelet.closeServerOf(pods[0]);
    await trial.deliver();
    await eventually(() => expect(lab.logOf(trial.namespace)).toContain('postpone pod recreation'));
    await trial.rest();
    expect((await trial.plan()).wave.inFlight).toMatchObject([
      { message: expect.stringContaining('not updated db-0') },
    ]);
  });
});
