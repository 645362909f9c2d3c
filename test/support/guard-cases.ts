/** What a policy may not do to a StatefulSet on any route, with the reason that it is held for. */
export const GUARDED = [
  ['immutable', "object.spec.serviceName = 'other';"],
  ['invalid', "pod.terminationGracePeriodSeconds = 'long';"],
  [
    'reserved',
    "object.metadata.annotations = { ...object.metadata.annotations, 'argocd.argoproj.io/sync-options': 'Force=true' };",
  ],
  ['credential', "pod.containers[0].env = [{ name: 'DB_PASSWORD', value: 'hunter2'.repeat(2) }];"],
  ['delete-not-allowed', "object.spec.persistentVolumeClaimRetentionPolicy = { whenDeleted: 'Delete' };"],
];
