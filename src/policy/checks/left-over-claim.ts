import { defineCheck, splitOrdinal } from '../api.js';
import { templateOwnersOf } from '../rules/claim-templates.js';

export const leftOverClaim = defineCheck({
  name: 'left-over-claim',
  title: 'Claims that a scale-down has left behind',
  harm: 'other',
  fix: 'Delete it, or a scale-up will reuse its old data.',
  kind: 'PersistentVolumeClaim',
  reads: ['StatefulSet'],
  inspect(claim, cluster, { report }) {
    const ordinal = splitOrdinal(claim.metadata.name)?.ordinal ?? 0;
    for (const { metadata, spec } of templateOwnersOf(claim, cluster)) {
      const position = ordinal - (spec.ordinals?.start ?? 0);
      if (position >= 0 && position < (spec.replicas ?? 1)) continue;
      const fix = spec.replicas === 0 ? 'Keep it if the StatefulSet is only paused.' : undefined;
      report(`The claim was left behind by a scale-down of StatefulSet ${metadata.name}.`, { fix });
    }
  },
});
