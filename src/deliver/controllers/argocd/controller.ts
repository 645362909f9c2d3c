import { ARGO_TRACKING_ID } from '../../../core/kube/annotations.js';
import type { Controller } from '../controller.js';
import { application } from './application.js';
import { ARGO_FACTS } from './facts.js';
import { IMAGE_UPDATER_LIST } from './hazards.js';

export const argocd: Controller = {
  name: 'argocd',
  appKinds: [application],
  syncKind: application,
  facts: ARGO_FACTS,
  factAnnotations: [ARGO_TRACKING_ID, IMAGE_UPDATER_LIST],
};
