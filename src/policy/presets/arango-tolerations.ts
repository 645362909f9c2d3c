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
import { type ArangoDeployment, groupsOf, stripsAnnotations } from './arango-deployment.js';

export interface ArangoTolerationsOptions extends PolicyOptions {
  /** Added to the pods, and to their ArangoDeployment, which is what lasts. */
  readonly add?: readonly TolerationOption[];
}

type ArangoMember = CustomResource<{ id?: string; template?: { podSpec?: { spec?: { tolerations?: Toleration[] } } } }>;

const DEPLOYMENT = 'ArangoDeployment.database.arangodb.com';
const MEMBER = 'ArangoMember.database.arangodb.com';
const DEPLOYMENT_LABEL = 'arango_deployment';
const STRIPPED =
  "The operator would strip trueup's annotations from the pod. It updates running pods itself when the tolerations in their ArangoDeployment change. To correct the pod from Git, set annotationsMode: append there.";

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
      { kind: DEPLOYMENT, sameNamespaces: true, optional: true },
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
      const owner = cluster.get<ArangoDeployment>(DEPLOYMENT, deployment, namespace);
      if (owner && stripsAnnotations(owner, labels.role)) context.hold(STRIPPED);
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

function addToGroups(deployment: ArangoDeployment, add: readonly Toleration[]): void {
  const { spec } = deployment;
  for (const group of groupsOf(deployment)) {
    spec[group] ??= {};
    spec[group].tolerations = mergeTolerations(spec[group].tolerations, add);
  }
}
