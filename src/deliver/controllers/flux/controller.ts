import { FLUX } from '../../../core/kube/controllers.js';
import type { Controller } from '../controller.js';
import { helmRelease, kustomization } from './app-kinds.js';
import { FLUX_FACTS } from './facts.js';
import { blankedByFlux } from './go-types.js';
import { checkFluxDelivers, exclusion, fluxMarkOn } from './hazards.js';
import { fluxInit } from './init.js';
import { KUSTOMIZE_PREFIX } from './kinds.js';
import { accountFailuresIn, missingSourceIn, omissionIn } from './setup.js';

export const flux: Controller = {
  ...FLUX,
  title: 'Flux',
  appKinds: [kustomization, helmRelease],
  syncKind: kustomization,
  facts: FLUX_FACTS,
  manifests: {
    annotations: {
      [`${KUSTOMIZE_PREFIX}prune`]: 'disabled',
      // Otherwise Flux takes over kubectl's fields, and then drops them.
      [`${KUSTOMIZE_PREFIX}ssa`]: 'Merge',
      [`${KUSTOMIZE_PREFIX}substitute`]: 'disabled',
    },
    forceMarkOn: (live) => fluxMarkOn(live, 'force', 'enabled'),
    hazardIn: exclusion,
    checkSends: checkFluxDelivers,
    blankedIn: blankedByFlux,
    keepsLiveReplicas: false,
    reappliesRevisions: true,
  },
  guard: { appNameIn: (read) => read('labels', `${KUSTOMIZE_PREFIX}name`) },
  sync: {
    loadApps: async () => (await import('./sync-apps.js')).FluxSyncApps,
    hasAppsPerNamespace: true,
    remoteOf: ({ kubeConfig }) => kubeConfig,
    setupFailuresIn: accountFailuresIn,
    missingSourceIn,
    omissionIn,
  },
  init: fluxInit,
};
