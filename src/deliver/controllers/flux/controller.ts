import type { Controller } from '../controller.js';
import { helmRelease, kustomization } from './app-kinds.js';
import { FLUX_FACTS } from './facts.js';

export const flux: Controller = {
  name: 'flux',
  appKinds: [kustomization, helmRelease],
  syncKind: kustomization,
  facts: FLUX_FACTS,
};
