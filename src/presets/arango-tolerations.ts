import {
  type AnyObject,
  type CustomResource,
  defineRule,
  isKind,
  mergeTolerations,
  type Pod,
  type PolicyOptions,
  type Toleration,
} from '../api.js';
import {
  checkTolerations,
  type TolerationOption,
  tolerationsSchema,
  toTolerations,
} from '../rules/toleration-options.js';

export interface ArangoTolerationsOptions extends PolicyOptions {
  /** Added to the pods, and to their ArangoDeployment, which is what lasts. */
  readonly add?: readonly TolerationOption[];
}

type Group = { tolerations?: Toleration[] };
type GroupName = 'single' | 'agents' | 'dbservers' | 'coordinators' | 'gateways';
type ArangoDeployment = CustomResource<Partial<Record<GroupName, Group>> & { mode?: string }>;
type ArangoMember = CustomResource<{ id?: string; template?: { podSpec?: { spec?: Group } } }>;

const DEPLOYMENT = 'ArangoDeployment.database.arangodb.com';
const MEMBER = 'ArangoMember.database.arangodb.com';
const DEPLOYMENT_LABEL = 'arango_deployment';
const GROUPS_OF_MODE: Record<string, GroupName[]> = {
  Single: ['single'],
  ActiveFailover: ['single', 'agents'],
  Cluster: ['agents', 'dbservers', 'coordinators'],
};

export const arangoTolerations = defineRule<ArangoTolerationsOptions, Pod | ArangoDeployment>({
  name: 'arangoTolerations',
  description: "Gives each running ArangoDB pod the tolerations in its ArangoMember's template.",
  kinds: ['Pod', DEPLOYMENT],
  options: { add: tolerationsSchema('Added to the pods, and to their ArangoDeployment.') },
  normalize: (options) => ({ ...options, add: toTolerations(options.add) }),
  validate: ({ add }) => checkTolerations('add', add),
  behaviour: ({ add }) => ({
    defaultKinds: add ? ['Pod', DEPLOYMENT] : ['Pod'],
    allowOwners: [DEPLOYMENT, MEMBER],
    reads: [
      { kind: MEMBER, sameNamespaces: true },
      { kind: 'Node', optional: true },
    ],
    correct(subject, cluster, context) {
      if (!isKind(subject, 'Pod')) return addToGroups(subject as ArangoDeployment, add ?? []);
      const { namespace, labels = {} } = subject.metadata;
      const [id, deployment] = [labels['deployment.arangodb.com/member'], labels[DEPLOYMENT_LABEL]];
      if (!id || !deployment) return context.skip('it is not an ArangoDB member');

      const member = cluster
        .list<ArangoMember>(MEMBER, { namespace })
        .find((candidate) => candidate.spec.id === id && belongsTo(candidate, deployment));
      if (!member) return context.report(`Its ArangoMember, with id ${id}, is not in the state.`);
      const template = member.spec.template?.podSpec?.spec;
      if (!template) return context.report('It has no pod template yet, so its pod is left alone.', member);
      const pod = (subject as Pod).spec;
      pod.tolerations = mergeTolerations(pod.tolerations, mergeTolerations(template.tolerations, add ?? []));
    },
  }),
});

function belongsTo({ metadata }: AnyObject, deployment: string): boolean {
  const owner = metadata.ownerReferences?.find(({ kind }) => kind === 'ArangoDeployment')?.name;
  const named = owner ?? metadata.labels?.[DEPLOYMENT_LABEL];
  return named ? named === deployment : metadata.name.startsWith(`${deployment}-`);
}

function addToGroups({ spec }: ArangoDeployment, add: readonly Toleration[]): void {
  const groups = GROUPS_OF_MODE[spec.mode ?? 'Cluster'] ?? [];
  for (const group of spec.gateways ? [...groups, 'gateways' as const] : groups) {
    spec[group] ??= {};
    spec[group].tolerations = mergeTolerations(spec[group].tolerations, add);
  }
}
