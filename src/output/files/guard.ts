import type { Construct } from 'constructs';
import { unique } from '../../core/base/collections.js';
import { INSTANCE_LABEL, LAST_APPLIED, MEMORY, UNGUARDED } from '../../core/kube/annotations.js';
import { CONTROLLERS } from '../../deliver/controllers/catalog.js';
import type { Controller } from '../../deliver/controllers/controller.js';
import { OutputObject } from '../../deliver/controllers/output-object.js';
import { GUARD_FOLDER } from '../../deliver/controllers/sync-apps.js';
import { SYNC_ANNOTATIONS } from '../../deliver/manifest/manifest.js';
import { OWN_APP_PREFIX } from '../../deliver/owners/apps.js';
import { MAX_DEPTH } from '../../memory/reviewed.js';

const API_VERSION = 'admissionregistration.k8s.io/v1';
const FILE = `${GUARD_FOLDER}/policy.yaml`;
const OWN_METADATA = {
  name: 'trueup',
  annotations: Object.assign({}, ...CONTROLLERS.map(({ guard }) => guard.annotations)),
};

/** The apps that apply our manifests besides the generated ones. Without a list, any app may. */
export type OwnApps = readonly string[] | undefined;

/** The admission policy that lets a manifest of ours change an object once, and only as it was reviewed. */
export class GuardPolicy extends OutputObject {
  constructor(scope: Construct, ownApps: OwnApps) {
    const rules = [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['UPDATE'] }];
    const named = (expressions: Record<string, string>) =>
      Object.entries(expressions).map(([name, expression]) => ({ name, expression }));
    super(scope, 'guard', FILE, {
      apiVersion: API_VERSION,
      kind: 'ValidatingAdmissionPolicy',
      metadata: OWN_METADATA,
      spec: {
        failurePolicy: 'Fail',
        matchConstraints: { resourceRules: rules },
        matchConditions: named(MATCH_CONDITIONS),
        variables: named({ ...METADATA, ...ownerVariables(ownApps), ...REVIEW_VARIABLES, ...CHANGE_VARIABLES }),
        // Under `force`, Flux deletes an object if its change is Invalid, but not if that is Forbidden.
        validations: RULES.map(([expression, message]) => ({
          expression: `variables.isExempt || ${expression}`,
          message,
          reason: 'Forbidden',
        })),
      },
    });
  }
}

/** An admission policy does nothing until it is bound. */
export class GuardBinding extends OutputObject {
  constructor(scope: Construct, policy: GuardPolicy) {
    super(scope, 'guard-binding', policy.file, {
      apiVersion: API_VERSION,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: OWN_METADATA,
      spec: { policyName: policy.name, validationActions: ['Deny'] },
    });
  }
}

/** Whether a field manager is that of one of some controllers. */
function isManagerOf(manager: string, controllers: readonly Controller[]): string {
  const names = controllers.map(({ syncKind }) => `'${syncKind.fieldManager}'`);
  return names.length === 1 ? `${manager} == ${names[0]}` : `${manager} in [${names.join(', ')}]`;
}

const isSentBy = (...controllers: readonly Controller[]) => isManagerOf('request.options.fieldManager', controllers);

const REPAIR = 'Nothing is lost: run trueup snapshot and trueup synth.';
const RULES = [
  ['!variables.isTaken', `another app deploys this object now. ${REPAIR}`],
  [
    '!variables.changes || variables.revision > (variables.wasReplaced ? 1 : variables.oldRevision)',
    `this revision, or a later one, has been applied already, and is not applied twice. ${REPAIR}`,
  ],
  [
    '!variables.changes || variables.revision <= variables.oldRevision || variables.isAsReviewed',
    `the object has changed since this correction was reviewed. ${REPAIR}`,
  ],
  [
    '!variables.loses',
    'this sync would take a label or an annotation from the object. Run trueup verify to see which.',
  ],
];

const MATCH_CONDITIONS = {
  'by-a-gitops-controller': `has(request.options.fieldManager) && ${isSentBy(...CONTROLLERS)}`,
  'with-our-annotations': `has(object.metadata.annotations) && '${MEMORY.revision}' in object.metadata.annotations && '${MEMORY.object}' in object.metadata.annotations
  && object.metadata.annotations['${MEMORY.object}'].endsWith('/' + object.metadata.name) && !('${UNGUARDED}' in object.metadata.annotations)`,
};

const METADATA = {
  labels: 'has(object.metadata.labels) ? object.metadata.labels : {}',
  oldLabels: 'has(oldObject.metadata.labels) ? oldObject.metadata.labels : {}',
  annotations: 'object.metadata.annotations',
  oldAnnotations: 'has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {}',
  managers: 'has(object.metadata.managedFields) ? object.metadata.managedFields : []',
  oldManagers: 'has(oldObject.metadata.managedFields) ? oldObject.metadata.managedFields : []',
};

const entry = (map: string, key: string, fallback = '') =>
  `('${key}' in variables.${map} ? variables.${map}['${key}'] : '${fallback}')`;

const COPY_DEPTH = 5;
/** Any manifest may have these fields without listing them in its annotation. */
const UNLISTED = JSON.stringify(['selector', 'serviceName', 'replicas', 'status'].map((name) => `f:${name}`));

/** Whether a map of `managedFields` has a field whose name is nowhere in a text. */
const exceeds = (fields: string, text: string, depth = 1): string => {
  const key = `k${depth}`;
  const below = depth < COPY_DEPTH ? `\n  || ${exceeds(`${fields}[${key}]`, text, depth + 1)}` : '';
  const isContent = `${key}.matches('^f:[A-Za-z]+$') && !(${key} in ${UNLISTED})${depth === 1 ? ` && ${key} != 'f:metadata'` : ''}`;
  return `${fields}.exists(${key}, ${isContent} && (!${text}.contains(${key}.substring(2))${below}))`;
};

/** Only these show by their managed fields what a manifest names. The others add fields of their own. */
const SENDING_UNCHANGED = CONTROLLERS.filter(({ syncKind }) => !syncKind.asSent);

/**
 * Whether an apply comes from an exported copy of the object: it manages fields that our annotation does not list.
 * That tells nothing while kubectl's annotation is there, since Argo CD takes over kubectl's fields.
 */
const isCopy = (managers: string, annotations: string) =>
  `(!('${LAST_APPLIED}' in variables.${annotations}) && [${entry(annotations, MEMORY.fields)}].exists(listed, listed != ''
  && variables.${managers}.exists(m, ${isManagerOf('m.manager', SENDING_UNCHANGED)} && m.operation == 'Apply'
  && ${exceeds('m.fieldsV1', 'listed')})))`;

const OTHERWISE = '\n  : ';

/** Another app's write can have our annotations too: a client-side apply leaves them, and an exported file has them. */
function ownerVariables(ownApps: OwnApps): Record<string, string> {
  const [first, ...others] = CONTROLLERS;
  const appIn = (maps: { annotations: string; labels: string }) => {
    const nameFor = ({ guard }: Controller) => guard.appNameIn((map, key) => entry(maps[map], key));
    return [...others.map((one) => `${isSentBy(one)} ? ${nameFor(one)}`), nameFor(first)].join(OTHERWISE);
  };
  const byFallback = CONTROLLERS.flatMap((one) => {
    const { annotation, label } = one.guard.fallback ?? {};
    return label ? `${isSentBy(one)} && !('${annotation}' in variables.annotations) ? ${entry('labels', label)}` : [];
  });
  const isOwn = (app: string) =>
    `variables.${app}.matches('(^|_)${OWN_APP_PREFIX.replace('.', '[.]')}') || ${JSON.stringify(ownApps ?? [])}.exists(name, variables.${app} == name || variables.${app}.endsWith('_' + name))`;
  const isClientSide = (managers: string) =>
    `variables.${managers}.exists(m, m.manager == request.options.fieldManager && m.operation == 'Update')`;
  const mayBeOwn = (app: string, managers: string, annotations: string) =>
    `(!${isClientSide(managers)} && (variables.${app} == ''${ownApps ? '' : ` || !${isCopy(managers, annotations)}`}))`;
  return {
    app: [...byFallback, appIn({ annotations: 'annotations', labels: 'labels' })].join(OTHERWISE),
    oldApp: appIn({ annotations: 'oldAnnotations', labels: 'oldLabels' }),
    isOurs: `${isOwn('app')}\n  || ${mayBeOwn('app', 'managers', 'annotations')}`,
    wasOurs: `${isOwn('oldApp')}\n  || ${mayBeOwn('oldApp', 'oldManagers', 'oldAnnotations')}`,
    isTaken: '!variables.wasOurs && variables.oldManagers.exists(m, m.manager == request.options.fieldManager)',
    isExempt: `!variables.isOurs || (request.kind.kind == 'PersistentVolume'
  && object.spec.persistentVolumeReclaimPolicy == 'Retain' && oldObject.spec.persistentVolumeReclaimPolicy != 'Retain')`,
  };
}

const contentOf = (map: string, isBookkeeping: string) => `variables.${map}.filter(key, !(${isBookkeeping}))`;
const domainsOf = (keys: readonly unknown[]) => unique(keys.map((key) => String(key).replace(/\/.*/, '')));
const ANNOTATION_DOMAINS = ['trueup', ...domainsOf(Object.keys(SYNC_ANNOTATIONS))];
const LABEL_DOMAINS = domainsOf(
  CONTROLLERS.flatMap(({ syncKind }) => syncKind.marks).flatMap(([, map, key]) => (map === 'labels' ? [key] : [])),
);
const OWN_ANNOTATION = `key.matches('^(${ANNOTATION_DOMAINS.join('|').replaceAll('.', '[.]')})/') || key == '${LAST_APPLIED}'`;
const ownLabel = (map: string) =>
  [
    ...LABEL_DOMAINS.map((domain) => `key.startsWith('${domain}/')`),
    `variables.${map}[key].startsWith('${OWN_APP_PREFIX}')`,
  ].join(' || ');

const losesUnreviewed = (map: string, lost: string) =>
  `variables.${lost}.exists(key, !variables.lines.exists(line, line.contains(' /metadata/${map}/' + key.replace('/', '~1') + ' ') && !line.endsWith(' ~')))`;

const CHANGE_VARIABLES = {
  lostLabels: `${contentOf('oldLabels', ownLabel('oldLabels'))}.filter(key, !(key in variables.labels)
  || (key == '${INSTANCE_LABEL}' && variables.labels[key] != variables.oldLabels[key]))`,
  lostAnnotations: `${contentOf('oldAnnotations', OWN_ANNOTATION)}.filter(key, !(key in variables.annotations))`,
  loses: `${losesUnreviewed('labels', 'lostLabels')}\n  || ${losesUnreviewed('annotations', 'lostAnnotations')}`,
  changes: `size(variables.lostLabels) + size(variables.lostAnnotations) > 0
  || object.exists(key, !(key in ['metadata', 'status']) && !(key in oldObject && oldObject[key] == object[key]))
  || oldObject.exists(key, key != 'status' && !(key in object))
  || ${contentOf('labels', ownLabel('labels'))}.exists(key, !(key in variables.oldLabels && variables.oldLabels[key] == variables.labels[key]))
  || ${contentOf('annotations', OWN_ANNOTATION)}.exists(key, !(key in variables.oldAnnotations && variables.oldAnnotations[key] == variables.annotations[key]))`,
};

/** One step down the JSON pointer `p`, in the old object and the new one. */
const descend = (depth: number) =>
  `  .map(v, size(p) <= ${depth} ? v : type(v) == map && p[${depth}] in v ? v[p[${depth}]] : type(v) == list && int(p[${depth}]) < size(v) ? v[int(p[${depth}])] : null)`;

/** See `memory/reviewed.ts` for what the lines say. `[value].all(name, …)` is how CEL gives a value a name. */
const REVIEW_VARIABLES = {
  revision: `int(variables.annotations['${MEMORY.revision}'].split('-')[0])`,
  oldRevision: `${entry('oldAnnotations', MEMORY.object)} == variables.annotations['${MEMORY.object}']
  ? int(${entry('oldAnnotations', MEMORY.revision, '0')}.split('-')[0]) : 0`,
  lines: `${entry('annotations', MEMORY.reviewed)}.split('\\n').filter(line, line.startsWith(string(variables.oldRevision) + ' '))`,
  wasReplaced: `variables.oldRevision == 0 && !('${LAST_APPLIED}' in variables.oldAnnotations)
  && variables.oldManagers.exists(m, m.manager == request.options.fieldManager && m.operation == 'Apply')`,
  wasScaled: "variables.oldManagers.exists(m, has(m.subresource) && m.subresource == 'scale')",
  isAsReviewed: `size(variables.lines) > 0 && variables.lines.map(line, line.split(' ', 3)).all(words,
  [words[1].split('/').map(step, step.replace('~1', '/').replace('~2', ' ').replace('~0', '~'))].all(p,
  [[dyn(oldObject), dyn(object)]
${Array.from({ length: MAX_DEPTH }, (_, i) => descend(i + 1)).join('\n')}
  ].all(both, [words[2].substring(1)].all(text,
    words[2] == '~' ? both[0] == both[1]
    : words[2] == '-' || both[0] == null ? words[2] == '-' && both[0] == null
    : words[2] == '+' ? true
    : words[2].startsWith('!') ? (type(both[0]) == map
      ? both[0].all(key, key.replace('~', '~0').replace('/', '~1').replace(' ', '~2') in text.split('/') || (both[1] != null && key in both[1] && both[1][key] == both[0][key]))
      : both[0].all(entry, (both[1] != null && entry in both[1]) || text.split('/').exists(i, i != '' && int(i) < size(both[0]) && both[0][int(i)] == entry)))
    : words[2].startsWith('#') ? string(type(both[0]) == map ? size(both[0].filter(key, both[0][key] != null)) : size(both[0])) == text
    : words[2].startsWith('=') ? string(both[0]).replace('\\\\', '\\\\\\\\').replace('\\n', '\\\\n') == text
    : string(both[0]) == text.split(',')[0] || (!text.endsWith(',') && (variables.wasScaled || string(oldObject.spec.replicas) != text.split(',')[1]))))))`,
};
