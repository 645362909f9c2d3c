import { parseAllDocuments, stringify } from 'yaml';
import { AGENT, SHARED } from './estate.ts';

const POD = ['spec', 'template', 'spec'];
const TEMPLATE = 'chart/templates/statefulset.yaml';
const OWN_TOLERATION = { key: 'by-owner', operator: 'Exists' };
const PROXY = { name: 'proxy', image: 'proxy:1' };
export const MOVED_AGENT = 'mirror.example.com/agent';

/** The files that only production reads, where trueup's patches and pins go too. */
const OF_PRODUCTION = { kustomize: 'kustomize/prod/kustomization.yaml', helm: 'values/prod.yaml' };

function append(document, path, item) {
  if (document.getIn(path)?.items.length > 0) document.addIn(path, document.createNode(item));
  else document.setIn(path, document.createNode([item]));
}

function tolerate(document, path) {
  if (!named(document, path, OWN_TOLERATION.key, 'key')) append(document, path, OWN_TOLERATION);
}

const named = (document, path, name, key = 'name') =>
  document.getIn(path)?.items.find((item) => item.get(key) === name);
const containerIn = (document, name) => named(document, [...POD, 'containers'], name);

function changeAgent(document, change) {
  const agent = containerIn(document, 'agent');
  agent?.set('image', change(agent.get('image')));
}

const MANIFEST_EDITS = {
  upgrade: (document) => containerIn(document, 'db').set('image', 'postgres:17'),
  upgradeAgent: (document, tag) => changeAgent(document, (image) => image.replace(/:.*/, `:${tag}`)),
  moveAgent: (document) => changeAgent(document, (image) => image.replace(AGENT, MOVED_AGENT)),
  tolerate: (document) => tolerate(document, [...POD, 'tolerations']),
  dropTolerations: (document) => document.deleteIn([...POD, 'tolerations']),
  addContainer(document) {
    if (!containerIn(document, 'proxy'))
      document.getIn([...POD, 'containers']).items.unshift(document.createNode(PROXY));
  },
  dropAgent(document) {
    const containers = document.getIn([...POD, 'containers']);
    containers.items = containers.items.filter((container) => container.get('name') !== 'agent');
  },
};

const VALUE_EDITS = {
  upgrade: (document) => document.setIn(['image', 'tag'], '17'),
  upgradeAgent: (document, tag) => document.setIn(['agent', 'image', 'tag'], tag),
  moveAgent: (document) => document.setIn(['agent', 'image', 'repository'], MOVED_AGENT),
  tolerate: (document) => tolerate(document, ['primary', 'tolerations']),
  dropTolerations: (document) => document.setIn(['primary', 'tolerations'], document.createNode([])),
};

function setImage(document, name, key, value) {
  if (!named(document, ['images'], name)) append(document, ['images'], { name });
  named(document, ['images'], name).set(key, value);
}

function addPatch(document, spec) {
  const object = { apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'kustomize' } };
  append(document, ['patches'], { patch: stringify({ ...object, spec: { template: { spec } } }) });
}

const OVERLAY_EDITS = {
  upgrade: (document) => setImage(document, 'postgres', 'newTag', '17'),
  upgradeAgent: (document, tag) => setImage(document, AGENT, 'newTag', tag),
  moveAgent: (document) => setImage(document, AGENT, 'newName', MOVED_AGENT),
  tolerate: (document) => addPatch(document, { tolerations: [OWN_TOLERATION] }),
  addContainer: (document) => addPatch(document, { containers: [PROXY] }),
  dropAgent: (document) => addPatch(document, { containers: [{ name: 'agent', $patch: 'delete' }] }),
};

export const OWNERS_EDITS = ['comment', ...Object.keys(MANIFEST_EDITS)];

/** What the people who own an app do to its files, with no thought for trueup. */
export function editAsOwner(project, { source, edit, tag, isForProduction }) {
  const file = (isForProduction && OF_PRODUCTION[source]) || SHARED[source];
  const text = project.read(file);
  const lineEnd = text.includes('\r') ? '\r\n' : '\n';
  if (edit === 'comment') return project.write({ [file]: `# Ask the database team.${lineEnd}${text}` });
  if (edit === 'addContainer' && source === 'helm') {
    const proxy = '      containers:\n        - { name: proxy, image: "proxy:1" }\n';
    return project.write({ [TEMPLATE]: project.read(TEMPLATE).replace(/ {6}containers:\n(.*proxy.*\n)?/, proxy) });
  }
  const edits = source === 'helm' ? VALUE_EDITS : file === SHARED[source] ? MANIFEST_EDITS : OVERLAY_EDITS;
  const documents = parseAllDocuments(text.replaceAll('\r', ''));
  for (const document of documents.filter((one) => one.get('kind') !== 'PersistentVolume'))
    edits[edit]?.(document, tag);
  return project.write({ [file]: documents.join('').replaceAll('\n', lineEnd) });
}
