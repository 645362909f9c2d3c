import { isEmpty } from '../../core/base/json.js';
import { writeKubernetesYaml } from '../../core/kube/write-yaml.js';

/** The lines of `trueup.yaml` that add one entry to a list, ready to paste. */
export function settingsHint(list: 'takeOver' | 'sources' | 'repositories' | 'charts', entry: object): string {
  const filled = Object.fromEntries(Object.entries(entry).filter(([, value]) => !isEmpty(value)));
  return `${list}:\n  - ${writeKubernetesYaml(filled, { collectionStyle: 'flow' }).trim()}`;
}
