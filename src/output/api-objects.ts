import { createRequire } from 'node:module';
import type * as cdk8s from 'cdk8s';
import { canonical } from '../base/json.js';
import type { AnyObject } from '../kube/identity.js';
import { writeKubernetesYaml } from '../kube/write-yaml.js';
import { SIGNATURE } from '../memory/memory.js';

// Only a run that writes has to load it. An import would first scan its files for their exports, which takes as long again.
const require = createRequire(import.meta.url);
const loadCdk8s = () => require('cdk8s') as typeof cdk8s;

const HEADER = `${SIGNATURE} Do not edit or revert it: change the policy, or run trueup undo.
`;

/** The content goes in as patches, because cdk8s throws on a key named `constructor` in its props. */
export function addApiObject(chart: cdk8s.Chart, id: string, manifest: AnyObject): cdk8s.ApiObject {
  const { ApiObject, JsonPatch } = loadCdk8s();
  const { apiVersion, kind, ...content } = canonical(manifest);
  const object = new ApiObject(chart, id, { apiVersion, kind, metadata: { name: manifest.metadata.name } });
  object.addJsonPatch(...Object.entries(content).map(([key, value]) => JsonPatch.add(`/${key}`, value)));
  return object;
}

/** The texts of some files, by their paths. */
export function renderFiles(files: ReadonlyMap<string, readonly AnyObject[]>): [string, string][] {
  const { App, Chart } = loadCdk8s();
  const chart = new Chart(new App(), 'output');
  return [...files].map(([file, manifests]) => {
    const objects = manifests.map((manifest, i) => addApiObject(chart, `${file}:${i}`, manifest));
    // cdk8s's own writer leaves strings such as 0o644 bare, which kubectl reads as numbers.
    return [file, HEADER + objects.map((object) => writeKubernetesYaml(object.toJson())).join('---\n')];
  });
}
