import { isEmpty } from '../../core/base/json.js';
import { type FieldPath, getField } from '../../core/kube/field-path.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { isDnsName } from '../../core/kube/labels.js';
import { parseQuantity } from '../../core/kube/quantity.js';
import { parseSelector, satisfies } from '../../core/kube/selector.js';
import type { Container, LabelSelector, PodSpec, StatefulSet } from '../../core/kube/types.js';
import { containersOf, isInTemplate, isWorkload, podTemplateOf } from '../../core/kube/workloads.js';

/** Why the API server would refuse a workload over a rule that spans fields, such as a mount without a volume. */
export function templateFault(object: AnyObject, path: FieldPath): string | undefined {
  if (!isWorkload(object)) return undefined;
  if (path[1] === 'updateStrategy' || path[1] === 'strategy') return strategyFault(object, path.slice(0, 2));
  if (path[1] === 'volumeClaimTemplates') return claimTemplateFault(object as StatefulSet);
  const template = podTemplateOf(object);
  if (!template || !isInTemplate(object, path)) return undefined;

  const selector = getField(object, ['spec', 'selector']) as LabelSelector | undefined;
  if (path.includes('labels') && selector && !satisfies(template.metadata?.labels, parseSelector(selector))) {
    return "The template's labels would no longer fit the selector.";
  }
  if (path.at(-1) === 'restartPolicy' && selector && (template.spec.restartPolicy ?? 'Always') !== 'Always') {
    return `The pods of a ${object.kind} must have restartPolicy Always.`;
  }
  const list = path.findIndex((step) => step === 'containers' || step === 'initContainers');
  const container = list < 0 ? undefined : (getField(object, path.slice(0, list + 2)) as Container | undefined);
  const claims = (object as StatefulSet).spec.volumeClaimTemplates?.map(({ metadata }) => metadata?.name) ?? [];
  const fault = container?.name === undefined ? undefined : containerFault(container, template.spec, claims);
  return fault && `Container ${container?.name} ${fault}.`;
}

function claimTemplateFault({ spec }: StatefulSet): string | undefined {
  const isComplete = spec.volumeClaimTemplates?.every(
    (claim) => claim.spec?.accessModes && claim.spec.resources?.requests?.storage,
  );
  return isComplete === false ? 'A claim template needs accessModes and a storage request.' : undefined;
}

function strategyFault(object: AnyObject, strategy: FieldPath): string | undefined {
  const type = getField(object, [...strategy, 'type']) ?? 'RollingUpdate';
  const isLeftOver = type !== 'RollingUpdate' && !isEmpty(getField(object, [...strategy, 'rollingUpdate']));
  return isLeftOver && object.kind !== 'DaemonSet' ? `Strategy ${type} takes no rollingUpdate.` : undefined;
}

function containerFault(
  container: Container,
  pod: PodSpec,
  claims: readonly (string | undefined)[],
): string | undefined {
  const { name, image, resources, volumeMounts = [], env = [] } = container;
  if (!image) return 'has no image';
  if (!isDnsName(name) || containersOf(pod).filter((other) => other.name === name).length > 1)
    return 'needs a valid name of its own';
  const overdrawn = Object.keys(resources?.requests ?? {}).find(
    (resource) =>
      Number(parseQuantity(resources?.requests?.[resource])) > Number(parseQuantity(resources?.limits?.[resource])),
  );
  if (overdrawn) return `would request more ${overdrawn} than its limit`;
  const volumes = [...claims, ...(pod.volumes ?? []).map((volume) => volume.name)];
  const unknown = volumeMounts.find((mount) => !volumes.includes(mount.name));
  if (unknown) return `would mount ${unknown.name}, which is not a volume of the pod`;
  const twofold = env.find(({ value, valueFrom }) => value && valueFrom);
  return twofold && `would have both value and valueFrom for ${twofold.name}`;
}
