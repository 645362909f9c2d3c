import { DEDICATED, MAINTENANCE } from '../../../../support/policies.ts';

/*
 * A case has a `name` and a `policy`, and:
 *   spec, metadata  what its resource has besides the subject's
 *   earlier         a `patch` that the resource gets once it runs, and how many pods that `restarts`
 *   inGit           the resource is edited in its file, which a removal needs
 *   writes          the fields under the resource's `spec` that change
 *   pods, claims    the fields that the pods (`among` those of some name) are to have, or the claims' sizes
 *   restarts        how many pods the plan counts and the operator replaces; 2, of a `podCount` of 2, if left out
 *   stays           the pods do not get it; with `isPartial`, some do not
 *   isTemplateOnly  their StatefulSet gets it all the same
 *   note            what the plan says about that
 */

const TEMPLATE = 'spec.template';

export const NODE_AFFINITY = {
  preferredDuringSchedulingIgnoredDuringExecution: [
    { weight: 1, preference: { matchExpressions: [{ key: 'disk', operator: 'In', values: ['ssd'] }] } },
  ],
};
export const SPREAD = [
  { maxSkew: 1, topologyKey: 'rack', whenUnsatisfiable: 'ScheduleAnyway', labelSelector: { matchLabels: { a: 'b' } } },
];

/** What every operator here has a field for. */
export const PLACEMENT = { 'spec.tolerations': [MAINTENANCE], 'spec.affinity.nodeAffinity': NODE_AFFINITY };
export const POOL = { 'spec.nodeSelector': { pool: 'db' } };

export const onWorkloads = (options, kinds = ['StatefulSet']) => ({ rule: 'fields', match: { kinds }, ...options });

export const sets = (path, value, writes, more) => ({
  name: `sets ${path} in ${writes}`,
  policy: onWorkloads({ set: { [`${TEMPLATE}.${path}`]: value } }),
  pods: { [path]: value },
  writes,
  ...more,
});

export const removes = (path, writes, spec, more) => ({
  name: `removes ${path}`,
  policy: onWorkloads({ remove: [`${TEMPLATE}.${path}`] }),
  pods: { [path]: undefined },
  inGit: true,
  spec,
  writes,
  ...more,
});

export const tolerates = (writes, more, had = []) => ({
  name: `adds a toleration in ${writes}`,
  policy: { rule: 'tolerations', add: [MAINTENANCE] },
  pods: { 'spec.tolerations': [...had, MAINTENANCE] },
  writes,
  ...more,
});

export const losesToleration = (writes, specWith) => ({
  name: 'removes the last toleration',
  policy: { rule: 'tolerations', remove: [DEDICATED] },
  pods: { 'spec.tolerations': [] },
  inGit: true,
  spec: specWith([DEDICATED]),
  writes,
});

export const movesToPool = (writes) => ({
  name: 'moves to a node pool',
  policy: { rule: 'nodePool', match: { kinds: ['StatefulSet'] }, nodeSelector: { pool: 'db' } },
  pods: POOL,
  writes,
});

export const labels = (writes, more) => sets('metadata.labels.team', 'data', writes, more);
export const annotates = (writes, more) => sets('metadata.annotations.team', 'data', writes, more);
export const prioritizes = (writes, more) => sets('spec.priorityClassName', 'database', writes, more);
export const limitsMemory = (container, writes, more) =>
  sets(`spec.containers[${container}].resources.limits.memory`, '4Gi', writes, more);

export const upgrades = (container, image, writes, more) => ({
  name: `raises the tag of ${container} in ${writes}`,
  policy: { rule: 'containerImage', container, tag: image.split(':')[1] },
  pods: { [`spec.containers[${container}].image`]: image },
  writes,
  ...more,
});

/** Someone has told the operator, by this patch, to leave the resource alone. */
export const isPaused = (writes, patch) =>
  tolerates(writes, {
    name: 'restarts nothing while it is paused',
    earlier: { patch, restarts: 0 },
    restarts: 0,
    stays: true,
    note: /restarts no pod/,
  });

export const GROW = { rule: 'volumeSize', match: { kinds: ['PersistentVolumeClaim'] }, atLeast: '20Gi' };

/** `others` are claims that are larger already. */
export const grows = (names, writes, more, others = []) => ({
  name: `grows ${names[0]} in ${writes ?? 'the claim'}`,
  policy: GROW,
  claims: Object.fromEntries([...names.map((name) => [name, '20Gi']), ...others.map((name) => [name, '30Gi'])]),
  restarts: 0,
  writes,
  ...more,
});

export const claimOf = (storage) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } });
