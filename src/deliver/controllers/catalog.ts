import type { AppRef } from '../owners/apps.js';
import { APP_KINDS, APPLICATION_SET } from '../owners/apps.js';
import type { AppKind } from './app-kind.js';
import { application } from './argocd/application.js';
import { helmRelease, kustomization } from './flux/app-kinds.js';

const KINDS = { Application: application, Kustomization: kustomization, HelmRelease: helmRelease };

export function appKindOf({ kind }: AppRef): AppKind {
  return KINDS[kind];
}

/** The kinds of the objects that declare apps. */
export const DECLARING_KINDS: readonly string[] = [...Object.values(APP_KINDS), APPLICATION_SET];
