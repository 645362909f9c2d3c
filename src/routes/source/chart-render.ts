import { getOrCreate } from '../../base/collections.js';
import { equal, isObject } from '../../base/json.js';
import { HELM_RELEASE_NAME } from '../../kube/annotations.js';
import { diffObjects } from '../../kube/diff.js';
import { formatPath, getField, overlaps } from '../../kube/field-path.js';
import { type AnyObject, idOf, refOf } from '../../kube/identity.js';
import { readKubernetesYaml } from '../../kube/read-yaml.js';
import { asTolerations, isTolerationsPath, sameToleration } from '../../kube/tolerations.js';
import { isWorkload, podTemplateOf } from '../../kube/workloads.js';
import { type Change, policiesOf } from '../../plan/merge.js';
import type { Hold } from '../../plan/plan.js';
import type { App } from '../apps.js';
import type { Repository } from './repository.js';

/** Whether an object has what a change wants. A chart may add tolerations of its own, but none should come twice. */
export function shows(object: AnyObject | undefined, { path, to }: Change): boolean {
  const value = getField(object, path);
  if (!isTolerationsPath(path)) return equal(value, to);
  return asTolerations(to).every((wanted) =>
    equal(
      asTolerations(value).filter((other) => sameToleration(other, wanted)),
      [wanted],
    ),
  );
}

/** What a chart makes of one object's release, for any text of its values. */
export class ChartRender {
  private readonly renders = new Map<string, Map<string, AnyObject>>();

  constructor(
    private readonly repository: Repository,
    private readonly chart: string,
    private readonly live: AnyObject,
    private readonly app: App | undefined,
  ) {}

  /** Undefined if the chart cannot be rendered here, or does not make the object. */
  objectWith(values: string): AnyObject | undefined {
    return this.render(values).get(idOf(this.live));
  }

  /** Holds an edit that misses the correction or changes more. Otherwise gives the other workloads that it restarts. */
  judge(changes: readonly Change[], before: string, after: string): string[] | Hold {
    const [old, edited] = [this.objectWith(before), this.objectWith(after)];
    const missed = changes.filter((change) => !shows(edited, change));
    // Charts rightly follow an image with a version label or a checksum.
    const surplus = (old && edited ? diffObjects(old, edited) : [])
      .filter(({ path }) => !path.includes('metadata') && !changes.some((change) => overlaps(change.path, path)))
      // A chart may also make something up anew each time.
      .find(({ path, from }) => equal(from, getField(this.objectWith(`${before}\n`), path)));
    const fault = missed[0]
      ? `does not render the wanted ${formatPath(missed[0].path)}`
      : surplus && `would also change ${formatPath(surplus.path)}`;
    if (fault) {
      const message = `With the edit, the chart in ${this.chart} ${fault}. Check the keys under values in trueup.yaml.`;
      return { reason: 'unmapped-value', policies: policiesOf(missed.length > 0 ? missed : changes), message };
    }
    const podsOf = (object: AnyObject | undefined) => object && podTemplateOf(object)?.spec;
    return [...this.render(before)]
      .filter(
        ([id, object]) =>
          object !== old && isWorkload(object) && !equal(podsOf(object), podsOf(this.render(after).get(id))),
      )
      .map(([id]) => id);
  }

  private render(values: string): Map<string, AnyObject> {
    const { name: ownName, namespace, annotations } = this.live.metadata;
    const name = this.app?.releaseName ?? annotations?.[HELM_RELEASE_NAME] ?? this.app?.name ?? ownName;
    return getOrCreate(this.renders, values, () => {
      const documents = readKubernetesYaml(this.repository.renderChart(this.chart, { name, namespace, values }) ?? '');
      const objects = documents.filter((value) => isObject(value) && value.metadata) as AnyObject[];
      return new Map(objects.map((object) => [idOf({ namespace, ...refOf(object) }), object]));
    });
  }
}
