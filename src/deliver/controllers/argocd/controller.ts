import { INSTANCE_LABEL } from '../../../core/kube/annotations.js';
import { ARGO_CD } from '../../../core/kube/controllers.js';
import type { Controller } from '../controller.js';
import { application } from './application.js';
import { ARGO_FACTS } from './facts.js';
import { forceMarkOn, IMAGE_UPDATER_LIST, relabelling } from './hazards.js';
import { argoInit } from './init.js';
import { ARGO_TRACKING_ID, SYNC_OPTIONS, SYNC_WAVE, unlessInCluster } from './spec.js';
import { tracking } from './tracking.js';

export const argocd: Controller = {
  ...ARGO_CD,
  title: 'Argo CD',
  appKinds: [application],
  syncKind: application,
  facts: ARGO_FACTS,
  factAnnotations: [ARGO_TRACKING_ID, SYNC_OPTIONS, IMAGE_UPDATER_LIST],
  tracking,
  manifests: {
    annotations: {
      [SYNC_OPTIONS]: 'ServerSideApply=true,Validate=false,Prune=false,Delete=false',
      'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
    },
    forceMarkOn,
    hazardIn: relabelling,
    keepsLiveReplicas: true,
    reappliesRevisions: false,
  },
  guard: {
    appNameIn: (read) => `${read('annotations', ARGO_TRACKING_ID)}.split(':')[0]`,
    fallback: { annotation: ARGO_TRACKING_ID, label: INSTANCE_LABEL },
    annotations: { [SYNC_WAVE]: '-1' },
  },
  sync: {
    loadApps: async () => (await import('./sync-apps.js')).ArgoSyncApps,
    hasAppsPerNamespace: false,
    missingSettingIn: ({ repoURL }) => (repoURL === undefined ? 'repoURL' : undefined),
    remoteOf: ({ destination }) => unlessInCluster(destination),
    asSpoke(name, { repoURL, destination }) {
      const warning = `the state of ${name} shows no Argo CD, so its apps deploy to the cluster that another's Argo CD calls "${name}"; if that is wrong, set clusters.${name}.gitops.destination`;
      return repoURL && !destination ? { gitops: { destination: { name } }, warning } : undefined;
    },
  },
  init: argoInit,
};
