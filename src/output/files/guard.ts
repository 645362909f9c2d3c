import { ARGO_TRACKING_ID, INSTANCE_LABEL, LAST_APPLIED, MEMORY, UNGUARDED } from '../../core/kube/annotations.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { FIELD_MANAGERS } from '../../core/kube/managers.js';
import { OWN_APP_PREFIX } from '../../deliver/owners/apps.js';
import { MAX_DEPTH } from '../../memory/reviewed.js';

const GUARD_NAME = 'trueup';
export const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';

const API_VERSION = 'admissionregistration.k8s.io/v1';
const FLUX_PREFIX = 'kustomize.toolkit.fluxcd.io/';

/** The apps that apply our manifests besides the generated ones. Without a list, any app may. */
export type OwnApps = readonly string[] | undefined;

/** The ValidatingAdmissionPolicy that lets a manifest of ours change an object once, and its binding. */
export function guardObjects(ownApps: OwnApps): AnyObject[] {
  // In an app that has corrections too, the guard goes first.
  const metadata = { name: GUARD_NAME, annotations: { [SYNC_WAVE]: '-1' } };
  const rules = [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['UPDATE'] }];
  const named = (expressions: Record<string, string>) =>
    Object.entries(expressions).map(([name, expression]) => ({ name, expression }));
  const spec = {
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
  };
  const objects = [
    { apiVersion: API_VERSION, kind: 'ValidatingAdmissionPolicy', metadata, spec },
    {
      apiVersion: API_VERSION,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: GUARD_NAME, validationActions: ['Deny'] },
    },
  ];
  return objects;
}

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
  'by-a-gitops-controller': `has(request.options.fieldManager) && request.options.fieldManager in ['${FIELD_MANAGERS.argocd}', '${FIELD_MANAGERS.flux}']`,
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
/** Any manifest may have these without listing them. */
const UNLISTED = JSON.stringify(['selector', 'serviceName', 'replicas', 'status'].map((name) => `f:${name}`));

/** Whether a map of `managedFields` has a field whose name is nowhere in a text. */
const exceeds = (fields: string, text: string, depth = 1): string => {
  const key = `k${depth}`;
  const below = depth < COPY_DEPTH ? `\n  || ${exceeds(`${fields}[${key}]`, text, depth + 1)}` : '';
  const isContent = `${key}.matches('^f:[A-Za-z]+$') && !(${key} in ${UNLISTED})${depth === 1 ? ` && ${key} != 'f:metadata'` : ''}`;
  return `${fields}.exists(${key}, ${isContent} && (!${text}.contains(${key}.substring(2))${below}))`;
};

/** An exported copy of an object has fields that our manifest does not name. So has what Argo CD takes over from kubectl. */
const isCopy = (managers: string, annotations: string) =>
  `(!('${LAST_APPLIED}' in variables.${annotations}) && [${entry(annotations, MEMORY.fields)}].exists(listed, listed != ''
  && variables.${managers}.exists(m, m.manager == '${FIELD_MANAGERS.argocd}' && m.operation == 'Apply'
  && ${exceeds('m.fieldsV1', 'listed')})))`;

/** Another app's write can have our annotations too: a client-side apply leaves them, and an exported file has them. */
function ownerVariables(ownApps: OwnApps): Record<string, string> {
  const appIn = (annotations: string, labels: string) =>
    `request.options.fieldManager == '${FIELD_MANAGERS.flux}' ? ${entry(labels, `${FLUX_PREFIX}name`)}\n  : ${entry(annotations, ARGO_TRACKING_ID)}.split(':')[0]`;
  const isOwn = (app: string) =>
    `variables.${app}.matches('(^|_)${OWN_APP_PREFIX.replace('.', '[.]')}') || ${JSON.stringify(ownApps ?? [])}.exists(name, variables.${app} == name || variables.${app}.endsWith('_' + name))`;
  const isClientSide = (managers: string) =>
    `variables.${managers}.exists(m, m.manager == request.options.fieldManager && m.operation == 'Update')`;
  const mayBeOwn = (app: string, managers: string, annotations: string) =>
    `(!${isClientSide(managers)} && (variables.${app} == ''${ownApps ? '' : ` || !${isCopy(managers, annotations)}`}))`;
  return {
    // Where Argo CD tracks by label, that names the app.
    app: `request.options.fieldManager == '${FIELD_MANAGERS.argocd}' && !('${ARGO_TRACKING_ID}' in variables.annotations) ? ${entry('labels', INSTANCE_LABEL)}\n  : ${appIn('annotations', 'labels')}`,
    oldApp: appIn('oldAnnotations', 'oldLabels'),
    isOurs: `${isOwn('app')}\n  || ${mayBeOwn('app', 'managers', 'annotations')}`,
    wasOurs: `${isOwn('oldApp')}\n  || ${mayBeOwn('oldApp', 'oldManagers', 'oldAnnotations')}`,
    isTaken: '!variables.wasOurs && variables.oldManagers.exists(m, m.manager == request.options.fieldManager)',
    isExempt: `!variables.isOurs || (request.kind.kind == 'PersistentVolume'
  && object.spec.persistentVolumeReclaimPolicy == 'Retain' && oldObject.spec.persistentVolumeReclaimPolicy != 'Retain')`,
  };
}

const contentOf = (map: string, isBookkeeping: string) => `variables.${map}.filter(key, !(${isBookkeeping}))`;
const OWN_ANNOTATION = `key.matches('^(trueup|argocd[.]argoproj[.]io|kustomize[.]toolkit[.]fluxcd[.]io)/') || key == '${LAST_APPLIED}'`;
const ownLabel = (map: string) =>
  `key.startsWith('${FLUX_PREFIX}') || variables.${map}[key].startsWith('${OWN_APP_PREFIX}')`;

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

/** One step down a pointer, in the old object and the new one. */
const descend = (depth: number) =>
  `  .map(v, size(p) <= ${depth} ? v : type(v) == map && p[${depth}] in v ? v[p[${depth}]] : type(v) == list && int(p[${depth}]) < size(v) ? v[int(p[${depth}])] : null)`;

/** See `memory/reviewed.ts` for what the lines say. A list of one binds a name, since CEL has no other way to. */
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
