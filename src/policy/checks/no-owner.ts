import { defineCheck, isKind } from '../api.js';

export const noOwner = defineCheck({
  name: 'no-owner',
  title: 'Pods without an owner',
  harm: 'blocks-maintenance',
  fix: 'Run it in a Deployment, a StatefulSet or a Job, or delete it.',
  movesPods: true,
  reads: ['Pod'],
  inspect({ object }, _cluster, { report }) {
    if (isKind(object, 'Pod') && !object.metadata.ownerReferences?.some(({ controller }) => controller))
      report('Nothing makes it again, so kubectl drains its node only by force.');
  },
});
