import { choice, dictionary, flag, type JsonSchema, list, map, orText, text } from '../../core/base/json-schema.js';
import { listOf } from '../../core/base/words.js';
import type { ControllerKeys } from '../../core/kube/controllers.js';
import { CONTROLLER_TRAITS } from '../../core/kube/controllers.js';
import { matchSchema } from '../define/match-schema.js';

const valuesKey = text('A key of the values file, with dots between its levels.');

const anyText: JsonSchema<string> = { type: 'string' };
const texts = (description: string, more = {}) => dictionary<string>(description, { ...anyText, ...more });
const taint = map(
  {
    key: text('Its key.'),
    value: anyText,
    effect: choice(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
  },
  ['key', 'effect'],
);
const nodePool = map(
  {
    name: text('For the plan.'),
    labels: texts('Those of its nodes.'),
    taints: list('Those of its nodes.', taint),
    allocatable: texts('Of one node.', {
      pattern: '^\\d+(\\.\\d+)?([KMGTPE]i|[mkMGTPE])?$',
      patternDescription: 'a quantity such as 8 or 64Gi',
    }),
  },
  ['name', 'labels'],
);

const maxWorkloads: JsonSchema<number> = {
  type: 'integer',
  minimum: 1,
  description: 'How many workloads of one stage in one cluster may be restarting at once.',
};
const stage = map(
  {
    name: { ...text('For the plan and for --stage.'), pattern: '^[\\w.-]+$', patternDescription: 'one word' },
    match: matchSchema,
  },
  ['name'],
);

const ofControllers = <Group extends 'settings' | 'placement'>(group: Group): ControllerKeys<Group> =>
  Object.assign({}, ...CONTROLLER_TRAITS.map((traits) => traits[group]));
const namespaces = CONTROLLER_TRAITS.map(({ namespace }) => namespace);

const overridable = {
  nodePools: list('Pools that scale from zero, and so may have no node in the state.', nodePool),
  gitops: map({
    controller: {
      ...choice(CONTROLLER_TRAITS.map(({ name }) => name)),
      default: CONTROLLER_TRAITS[0].name,
      description: 'What applies the output.',
    },
    repoURL: text('Argo CD: this repository. Without it there is no sync/.'),
    revision: text('The branch that pull requests are merged into. The default is HEAD.'),
    guard: flag(
      'Whether the output has the admission policy that lets a manifest apply only once. The default is true.',
    ),
    ...ofControllers('settings'),
    namespace: text(`Where the Applications or Kustomizations live. The default is ${listOf(namespaces, 'or')}.`),
    ...ofControllers('placement'),
    path: text('The output folder from the top of the repository, if trueup cannot see that for itself.'),
  }),
  takeOver: list('Objects made by kubectl apply or the Helm CLI that Git may own from now on.', matchSchema),
  rollout: map({ maxWorkloads }),
};

const source = map(
  {
    owner: text('The Application, Kustomization or HelmRelease: name, or namespace/name.'),
    match: matchSchema,
    path: text('Its folder or file, from trueup.yaml.'),
    clusters: list('The clusters that are deployed from this path. The default is all.'),
    values: dictionary(
      'From a corrected field, or the end of its path, to its key in a Helm values file.',
      orText(map({ registry: valuesKey, repository: valuesKey, tag: valuesKey, digest: valuesKey })),
    ),
    chart: text('The chart, if it is in this repository but not beside the values file.'),
  },
  ['path'],
);

const repository = map(
  {
    url: text('Its address, in any usual spelling.'),
    path: text('Its checkout, from trueup.yaml.'),
    revision: text('The branch that edits are merged into. The default is its default branch.'),
  },
  ['url', 'path'],
);

const chart = map({ name: text("The chart's name."), path: text('Its folder or archive, from trueup.yaml.') }, [
  'name',
  'path',
]);

const exception = map(
  {
    policy: text('The name of a policy.'),
    match: matchSchema,
    reason: { ...text('Why the policy does not apply.'), pattern: '\\S', patternDescription: 'a few words' },
    until: {
      ...anyText,
      pattern: '^\\d{4}-\\d{2}-\\d{2}$',
      patternDescription: 'a date written as YYYY-MM-DD',
      description: 'The last day, in UTC, on which it holds.',
    },
  },
  ['policy', 'reason'],
);

export const settingsSchema = map({
  ...overridable,
  rollout: map({
    maxWorkloads,
    stages: list("The order in which a policy's restarts go. The first that matches counts.", stage),
  }),
  pullRequests: map({
    splitBy: choice(
      ['policy', 'cluster', 'stage', 'namespace', 'owner'],
      'What gets a pull request of its own. By default there is one without restarts, and one with.',
    ),
    limit: { ...maxWorkloads, description: 'How many may be open at once.' },
    prefix: {
      ...text('What the names of their branches start with. The default is trueup/.'),
      pattern: '^(\\w[\\w-]*/)+$',
      patternDescription: 'words that each end in a slash, such as trueup/eu/',
    },
    dashboard: flag('Whether an issue tells where everything stands. The default is true.'),
  }),
  folders: map({
    policies: text('The default is policies.'),
    snapshots: text('The default is snapshots.'),
    manifests: text('The default is manifests.'),
  }),
  repositories: list('Checkouts of other repositories, which are read and edited too.', repository),
  charts: list('Local copies to use for remote charts, whatever version an app names.', chart),
  sources: list('Where an app comes from, if the state does not tell.', source),
  exceptions: list('Objects that a policy, or a check of the audit, leaves alone.', exception),
  compare: list('More kinds in which an edited app is compared with the cluster, such as Service.'),
  clusters: dictionary('Settings for one cluster, by its name.', map(overridable)),
});
