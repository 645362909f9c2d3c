import { type CustomResource, configReferencesOf, defineCheck } from '../api.js';

type ServiceAccount = CustomResource & { imagePullSecrets?: { name?: string }[] };

export const missingSecret = defineCheck({
  name: 'missing-secret',
  title: 'Pods whose Secrets are gone',
  harm: 'goes-down',
  fix: 'Create it, or mark the reference as optional.',
  mayRead: ['Secret', 'ServiceAccount'],
  inspect({ object, replicated, spec }, cluster, { report, sees }) {
    const { namespace } = object.metadata;
    const isGone = (name?: string) => name && sees('Secret') && !cluster.get('Secret', name, namespace);
    for (const { kind, name, container, optional } of configReferencesOf(replicated ?? object)) {
      if (kind === 'Secret' && !optional && isGone(name))
        report(`Its container ${container} could not start again, since there is no Secret ${name}.`);
    }
    // A pod without pull secrets of its own gets its account's.
    const account = cluster.get<ServiceAccount>('ServiceAccount', spec.serviceAccountName || 'default', namespace);
    for (const { name } of (spec.imagePullSecrets?.length ? spec : account)?.imagePullSecrets ?? []) {
      const details = { harm: 'other', fix: 'Create it, or take it out of imagePullSecrets.' } as const;
      if (isGone(name)) report(`There is no pull secret ${name}, so a new node may not get its images.`, details);
    }
  },
});
