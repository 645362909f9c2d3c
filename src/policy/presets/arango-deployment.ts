import type { CustomResource, DeepReadonly, Toleration } from '../api.js';

interface AnnotationSettings {
  annotations?: Record<string, string>;
  annotationsMode?: string;
  annotationsIgnoreList?: string[];
}

type ServerGroup = AnnotationSettings & { tolerations?: Toleration[] };
type GroupName = 'single' | 'agents' | 'dbservers' | 'coordinators' | 'gateways';
export type ArangoDeployment = CustomResource<
  Partial<Record<GroupName, ServerGroup>> & AnnotationSettings & { mode?: string; gateway?: { enabled?: boolean } }
>;

const GROUPS_OF_MODE: Record<string, GroupName[]> = {
  Single: ['single'],
  ActiveFailover: ['single', 'agents'],
  Cluster: ['agents', 'dbservers', 'coordinators'],
};
const GROUP_OF_ROLE = new Map<string | undefined, GroupName>([
  ['single', 'single'],
  ['agent', 'agents'],
  ['dbserver', 'dbservers'],
  ['coordinator', 'coordinators'],
  ['gateways', 'gateways'],
]);
const OWN_ANNOTATIONS = ['trueup/object', 'trueup/revision', 'trueup/fields'];

export function groupsOf({ spec }: DeepReadonly<ArangoDeployment>): GroupName[] {
  const groups = GROUPS_OF_MODE[spec.mode ?? 'Cluster'] ?? [];
  return spec.gateways || spec.gateway?.enabled ? [...groups, 'gateways'] : groups;
}

/** Whether the operator would take trueup's annotations off the pods that have this `role` label. */
export function stripsAnnotations({ spec }: DeepReadonly<ArangoDeployment>, role: string | undefined): boolean {
  const name = GROUP_OF_ROLE.get(role);
  const group = (name && spec[name]) ?? {};
  const mode = group.annotationsMode ?? spec.annotationsMode;
  const replaces = mode ? mode === 'replace' : hasAnnotations(spec) || hasAnnotations(group);
  if (!replaces) return false;
  const ignored = [...(spec.annotationsIgnoreList ?? []), ...(group.annotationsIgnoreList ?? [])];
  return !OWN_ANNOTATIONS.every((key) => ignored.some((pattern) => matches(pattern, key)));
}

/** Reading the annotations would put them in the snapshot. A getter in their place means that there are some. */
function hasAnnotations(settings: DeepReadonly<AnnotationSettings>): boolean {
  const property = Object.getOwnPropertyDescriptor(settings, 'annotations');
  return property?.get !== undefined || Object.keys(property?.value ?? {}).length > 0;
}

function matches(pattern: string, key: string): boolean {
  try {
    return new RegExp(pattern).test(key);
  } catch {
    // The operator passes over a pattern that does not compile.
    return false;
  }
}
