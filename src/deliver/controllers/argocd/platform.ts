import type { JsonObject } from '../../../core/base/json.js';
import { listAt, textAt, textsIn } from '../../../core/yaml/location.js';
import type { App } from '../../git/apps/app.js';
import type { Platform } from '../../git/apps/platform.js';
import { platformOf } from '../../git/apps/platform.js';
import { isHydrated } from './spec.js';

/** What Argo CD tells a chart of the cluster. `options` is a source's `helm` or `kustomize`, which may override that. */
export function argoPlatform(app: App, options: JsonObject): Platform {
  const facts = app.ref?.facts;
  const applied = listAt<Record<string, string>>(facts, 'status', 'resources').flatMap(({ group, version, kind }) =>
    version && kind ? { apiVersion: group ? `${group}/${version}` : version, kind } : [],
  );
  // The hydrator's output must not depend on the cluster, so it is told nothing.
  const cluster = isHydrated(facts) ? { apis: [] } : platformOf(app, applied);
  const apis = textsIn(options.apiVersions);
  // Argo CD drops a vendor's suffix, such as `-gke.100`.
  const version = /\d+(\.\d+)+/.exec(textAt(options, 'kubeVersion') ?? cluster.version ?? '')?.[0];
  return apis.length > 0 ? { version, apis } : { ...cluster, version };
}
