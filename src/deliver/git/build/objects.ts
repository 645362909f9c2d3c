import { sha256 } from '../../../core/base/json.js';
import { messageOf } from '../../../core/base/problems.js';
import { type AnyObject, isKind } from '../../../core/kube/identity.js';
import { readKubernetesYaml } from '../../../core/kube/read-yaml.js';
import { mapTexts } from '../../../core/yaml/location.js';
import { objectsIn } from '../apps/definitions.js';
import { BuildFailure } from './programs.js';

/** Replaces a Secret's values with their hashes. A proof only needs to see whether they change. */
export function withoutSecrets(object: AnyObject): AnyObject {
  if (!isKind(object, 'Secret')) return object;
  const [data, stringData] = [object.data, object.stringData].map((values) => mapTexts(values, sha256));
  return { ...object, data, stringData } as AnyObject;
}

/** @throws BuildFailure */
export function parseObjects(output: string): AnyObject[] {
  try {
    const documents = readKubernetesYaml(output, { mayRepeatKeys: true });
    return documents.flatMap((document) => objectsIn(document)).map(({ value }) => withoutSecrets(value));
  } catch (error) {
    // The parser's further lines quote the output, which may have a password.
    throw new BuildFailure(`its build is not valid YAML: ${messageOf(error).split('\n')[0]}`, true);
  }
}
