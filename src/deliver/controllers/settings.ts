import { settingsSchemaFor } from '../../policy/settings/schema.js';
import type { ClusterSettings, Settings } from '../../policy/settings/settings.js';
import { overridesOf, stagesOf, withDefaults, writtenGitOpsOf } from '../../policy/settings/settings.js';
import { CONTROLLERS, controllerNamed } from './catalog.js';

export const settingsSchema = settingsSchemaFor(CONTROLLERS);

/** The settings of one cluster, with the defaults of its controller. */
export function settingsFor(settings: Settings, cluster: string): ClusterSettings {
  const overrides = overridesOf(settings, cluster);
  const gitops = writtenGitOpsOf(settings, cluster);
  return {
    gitops: withDefaults(gitops, controllerNamed(gitops.controller)),
    takeOver: overrides?.takeOver ?? settings.takeOver ?? [],
    nodePools: overrides?.nodePools ?? settings.nodePools ?? [],
    maxWorkloads: overrides?.rollout?.maxWorkloads ?? settings.rollout?.maxWorkloads,
    stages: stagesOf(settings),
    sources: (settings.sources ?? []).filter(({ clusters }) => clusters?.includes(cluster) ?? true),
    exceptions: settings.exceptions ?? [],
  };
}
