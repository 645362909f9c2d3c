import type { JsonObject } from '../../../core/base/json.js';
import type { App } from '../../git/apps/app.js';

/** Whether one of Flux's controllers has at least this version. Undefined if the state does not tell. */
function isAtLeast(program: string, version: string, { site }: App): boolean | undefined {
  const running = site.capabilities?.programs?.[program]?.version;
  return running === undefined ? undefined : running.localeCompare(version, 'en', { numeric: true }) >= 0;
}

/** Whether an entry of `spec.images` keeps what it leaves out of the kustomization's entry, or replaces that whole. */
export function mergesImages(app: App): boolean | undefined {
  return isAtLeast('kustomize-controller', '1.9.4', app);
}

/** Whether the hooks of a release pass through its post-renderers. Helm 4 began that, and 1.5.4 went back for a while. */
export function postRendersHooks(spec: JsonObject, app: App): boolean {
  if (spec.postRenderStrategy) return spec.postRenderStrategy !== 'nohooks';
  const isFrom = (version: string) => isAtLeast('helm-controller', version, app) ?? false;
  if (!isFrom('1.6.0')) return isFrom('1.5.0') && !isFrom('1.5.4');
  return !app.site.capabilities?.programs?.['helm-controller']?.gates?.includes('UseHelm3Defaults');
}
