import { ApiObject, Chart, JsonPatch } from 'cdk8s';
import type { Construct } from 'constructs';
import { canonical } from '../../core/base/json.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { idOf } from '../../core/kube/identity.js';
import type { OwnApps } from './guard.js';
import { GuardBinding, GuardPolicy } from './guard.js';

/** One cluster's manifests and their guard. `synth` and `TrueupChart` both build on it. */
export class ClusterChart extends Chart {
  /** `file` is its path in the output of `synth`. */
  protected addManifest(manifest: AnyObject, file = ''): void {
    new ManifestObject(this, file, manifest);
  }

  protected addGuard(ownApps: OwnApps): void {
    new GuardBinding(this, new GuardPolicy(this, ownApps));
  }
}

/** The content goes in as patches, because cdk8s throws on a key named `constructor` in its props. */
export class ManifestObject extends ApiObject {
  constructor(
    scope: Construct,
    readonly file: string,
    manifest: AnyObject,
  ) {
    const { apiVersion, kind, ...content } = canonical(manifest);
    super(scope, idOf(manifest).replaceAll('/', ':'), { apiVersion, kind, metadata: { name: manifest.metadata.name } });
    this.addJsonPatch(...Object.entries(content).map(([key, value]) => JsonPatch.add(`/${key}`, value)));
  }
}
