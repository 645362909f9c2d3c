import { type Container, type CustomResource, defineCheck } from '../api.js';

type LimitRange = CustomResource<{ limits?: { defaultRequest?: Record<string, string> }[] }>;

export const noRequests = defineCheck({
  name: 'no-requests',
  title: 'Containers without requests',
  harm: 'other',
  fix: 'Request what it uses. The rule rightSize can then keep that up to date.',
  inspect({ object, spec }, cluster, { report }) {
    const defaults = cluster
      .list<LimitRange>('LimitRange', { namespace: object.metadata.namespace })
      .flatMap((range) => range.spec?.limits?.map(({ defaultRequest }) => defaultRequest) ?? []);
    const { resources: ofPod } = spec as Pick<Container, 'resources'>;
    for (const { name, resources } of spec.containers) {
      // A limit without a request counts as both.
      const given = [ofPod?.requests, resources?.requests, resources?.limits, ...defaults];
      const missing = ['cpu', 'memory'].filter((resource) => !given.some((amounts) => amounts?.[resource]));
      if (missing.length > 0)
        report(`Its container ${name} requests no ${missing.join(' or ')}, so a full node starves it first.`);
    }
  },
});
