import type { DeepReadonly } from '../base/json.js';
import type { Container, PodSpec } from './types.js';

type ReadonlyPodSpec = DeepReadonly<PodSpec>;
type SecurityContext = DeepReadonly<NonNullable<Container['securityContext']>>;

/** What the Pod Security level `restricted` wants each container to say. On Windows only the first applies. */
const SETTINGS: readonly [name: string, isSet: (own: SecurityContext, ofPod: SecurityContext) => unknown][] = [
  ['runAsNonRoot: true', (own, ofPod) => ofPod.runAsNonRoot !== false && (own.runAsNonRoot ?? ofPod.runAsNonRoot)],
  ['allowPrivilegeEscalation: false', (own) => own.allowPrivilegeEscalation === false],
  ['a seccomp profile', (own, ofPod) => own.seccompProfile ?? ofPod.seccompProfile],
  ['capabilities.drop: [ALL]', (own) => own.capabilities?.drop?.includes('ALL')],
];

const NONE: SecurityContext = {};

/** The first of those settings that some container lacks. */
export function missingHardeningOf({
  containers,
  initContainers,
  securityContext,
  os,
}: ReadonlyPodSpec): string | undefined {
  for (const [name, isSet] of os?.name === 'windows' ? SETTINGS.slice(0, 1) : SETTINGS) {
    const lacks = (container: ReadonlyPodSpec['containers'][number]) =>
      !isSet(container.securityContext ?? NONE, securityContext ?? NONE);
    if (containers.some(lacks) || initContainers?.some(lacks)) return name;
  }
  return undefined;
}

/** A pod with those settings filled in, as OpenShift or a webhook may do for every pod. */
export function hardened(pod: PodSpec): PodSpec {
  const defaults = { runAsNonRoot: true, allowPrivilegeEscalation: false, seccompProfile: { type: 'RuntimeDefault' } };
  const filled = ({ securityContext: own, ...container }: Container): Container => ({
    ...container,
    securityContext: { ...defaults, ...own, capabilities: { ...own?.capabilities, drop: ['ALL'] } },
  });
  return { ...pod, containers: pod.containers.map(filled), initContainers: pod.initContainers?.map(filled) };
}
