import { type PodSketch, sketchOfPod } from '../../cluster/sketches/pod.js';
import { nearMissOf } from '../../core/base/words.js';
import { configReferencesOf } from '../../core/kube/config-references.js';
import { KEY_CONFIG_MAP } from '../../core/kube/digests.js';
import type { Pod, PodSpec, PodTemplate } from '../../core/kube/types.js';
import { SAVE_CLAIM } from '../data-loss.js';
import type { Scene } from '../scene.js';
import { isSetback, itsPod, type Setback } from '../setback.js';
import { limitRangeRefusal, withDefaultResources } from './limit-ranges.js';
import { podSecurityRefusal } from './pod-security.js';
import { unstatedRefusal } from './quota.js';
import { notAdmitted } from './refusal.js';

const PRIORITY_CLASS = 'PriorityClass.scheduling.k8s.io';
const RUNTIME_CLASS = 'RuntimeClass.node.k8s.io';

/** A template's pod as admission would leave it. It has no name yet. */
export interface Admitted {
  readonly sketch: PodSketch;
  /** Why it would be refused, or could not start, whatever other pods there are. */
  readonly refusal?: Setback;
}

export function admit({ metadata, spec: written }: PodTemplate, namespace: string, scene: Scene): Admitted {
  const { sketches } = scene;
  for (const kind of ['LimitRange', 'ResourceQuota'] as const) scene.knows(kind, namespace);
  const labels = sketches.get('Namespace', namespace)?.labels;
  if (!labels) scene.knows('Namespace');
  const ranges = sketches.in('LimitRange', namespace);

  let [spec, refusal] = [withDefaultResources(written, ranges), undefined as Setback | undefined];
  for (const mutate of [withPriority, withRuntimeClass]) {
    const result = mutate(spec, scene);
    if (isSetback(result)) refusal ??= result;
    else spec = result;
  }
  const pod: Pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: '', namespace, labels: metadata?.labels }, spec };
  const sketch = sketchOfPod(pod) as PodSketch;
  refusal ??=
    missingAccount(spec, namespace, scene) ??
    limitRangeRefusal(spec, ranges) ??
    podSecurityRefusal(spec, labels) ??
    sketches
      .in('ResourceQuota', namespace)
      .map((quota) => unstatedRefusal(spec, sketch, quota))
      .find(Boolean) ??
    missingConfigMap(pod, scene);
  return { sketch, refusal };
}

function withPriority(spec: PodSpec, scene: Scene): PodSpec | Setback {
  const { priorityClassName: name } = spec;
  if (name && scene.isMissing(PRIORITY_CLASS, name)) return missingClass(PRIORITY_CLASS, name, scene);
  const found = name ? scene.sketches.get(PRIORITY_CLASS, name) : scene.defaultPriorityClass;
  if (!found) return spec;
  const preemptionPolicy = found.neverPreempts ? 'Never' : undefined;
  return { ...spec, priorityClassName: found.name, priority: found.value, preemptionPolicy };
}

function withRuntimeClass(spec: PodSpec, scene: Scene): PodSpec | Setback {
  const { runtimeClassName: name } = spec;
  if (!name) return spec;
  if (scene.isMissing(RUNTIME_CLASS, name)) return missingClass(RUNTIME_CLASS, name, scene);
  const { overhead = spec.overhead, scheduling } = scene.sketches.get(RUNTIME_CLASS, name) ?? {};
  const [key] =
    Object.entries(scheduling?.nodeSelector ?? {}).find(
      ([one, value]) => (spec.nodeSelector?.[one] ?? value) !== value,
    ) ?? [];
  if (key)
    return notAdmitted(`its nodeSelector has another ${key} than the RuntimeClass ${name}`, 'Change one of the two.');
  const tolerations = [...(spec.tolerations ?? []), ...(scheduling?.tolerations ?? [])];
  return { ...spec, overhead, nodeSelector: { ...spec.nodeSelector, ...scheduling?.nodeSelector }, tolerations };
}

function missingClass(kind: typeof PRIORITY_CLASS | typeof RUNTIME_CLASS, name: string, { sketches }: Scene): Setback {
  const meant = nearMissOf(
    name,
    sketches.all(kind).map((one) => one.name),
  );
  const fix = meant
    ? `Write ${meant} if you mean that one, or create the class.`
    : 'Create the class, or name one that exists.';
  return notAdmitted(`there is no ${kind.split('.')[0]} ${name}`, fix);
}

function missingAccount(spec: PodSpec, namespace: string, scene: Scene): Setback | undefined {
  const name = spec.serviceAccountName || spec.serviceAccount || 'default';
  // Kubernetes makes the default account again by itself.
  return name !== 'default' && scene.isMissing('ServiceAccount', name, namespace)
    ? notAdmitted(`there is no ServiceAccount ${name}`, 'Create the account, or name one that exists.')
    : undefined;
}

function missingConfigMap(pod: Pod, scene: Scene): Setback | undefined {
  const missing = configReferencesOf(pod).find(
    ({ kind, name, optional }) =>
      kind === 'ConfigMap' &&
      !optional &&
      name !== KEY_CONFIG_MAP &&
      scene.isMissing(kind, name, pod.metadata.namespace),
  );
  return missing && lacking(`there is no ConfigMap ${missing.name}`, 'Create it, or mark the reference as optional.');
}

/** `isMadeAgain` tells the claims that the pod's owner makes if they are missing. */
export function missingClaim(
  pod: PodSketch,
  isMadeAgain: (claim: string) => boolean,
  scene: Scene,
): Setback | undefined {
  for (const name of pod.claims?.filter((claim) => !isMadeAgain(claim)) ?? []) {
    if (scene.sketches.get('PersistentVolumeClaim', name, pod.namespace)?.isBeingDeleted)
      return lacking(`its claim ${name} is being deleted, and goes as soon as no pod uses it`, SAVE_CLAIM);
    if (scene.isMissing('PersistentVolumeClaim', name, pod.namespace))
      return lacking(`there is no claim ${name}`, 'Create the claim, or name one that exists.');
  }
  return undefined;
}

/** The API server takes such a pod, but it never runs. */
function lacking(what: string, fix: string): Setback {
  return { ...notAdmitted(what, fix), ...itsPod(`cannot start: ${what}.`) };
}
