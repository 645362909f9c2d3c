import { ApiObject, App, Chart, JsonPatch } from 'cdk8s';
import { canonical } from '../../core/base/json.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { writeKubernetesYaml } from '../../core/kube/write-yaml.js';
import { SIGNATURE } from '../../memory/memory.js';

const HEADER = `${SIGNATURE} Do not edit or revert it: change the policy, or run trueup undo.
`;

/** The content goes in as patches, because cdk8s throws on a key named `constructor` in its props. */
export function addApiObject(chart: Chart, id: string, manifest: AnyObject): ApiObject {
  const { apiVersion, kind, ...content } = canonical(manifest);
  const object = new ApiObject(chart, id, { apiVersion, kind, metadata: { name: manifest.metadata.name } });
  object.addJsonPatch(...Object.entries(content).map(([key, value]) => JsonPatch.add(`/${key}`, value)));
  return object;
}

/** The texts of some files, by their paths. */
export function renderFiles(files: ReadonlyMap<string, readonly AnyObject[]>): [string, string][] {
  const chart = new Chart(new App(), 'output');
  return [...files].map(([file, manifests]) => {
    const objects = manifests.map((manifest, i) => addApiObject(chart, `${file}:${i}`, manifest));
    // cdk8s's own writer leaves strings such as 0o644 bare, which kubectl reads as numbers.
    return [file, HEADER + objects.map((object) => writeKubernetesYaml(object.toJson())).join('---\n')];
  });
}
