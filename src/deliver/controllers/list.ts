// Generated from the catalog in core/kube/controllers.ts: see docs/testing.md.

import { argocd } from './argocd/controller.js';
import type { Controller } from './controller.js';
import { flux } from './flux/controller.js';

export const CONTROLLERS: readonly [Controller, ...Controller[]] = [argocd, flux];
