import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { BUILT_IN_KINDS } from '../../../src/core/kube/kinds.js';
import { asFluxSends } from '../../../src/deliver/controllers/flux/go-types.js';
import { newProject, ROOT } from '../../support/project.ts';
import { defineFluxKinds, statefulSetManifest, useLab, volumeManifest, workloadManifests } from './lab/index.ts';
import { recordingProxy } from './lab/proxy.ts';

// Flux's command line has the code of its controller for this, so these tests need only that.
const { cluster } = useLab({ gitops: false, controllers: false });
const { definitions } = JSON.parse(readFileSync(`${ROOT}/schemas/kubernetes.json`, 'utf8'));
beforeAll(async () => {
  await defineFluxKinds(cluster);
  cluster.create({
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name: 'app', namespace: 'flux-system' },
    spec: { interval: '1h', prune: false, sourceRef: { kind: 'GitRepository', name: 'app' } },
  });
});

const ZEROS = { string: '', integer: 0, boolean: false, array: [], object: {} };
const nameIn = ({ $ref }) => $ref?.split('/').at(-1);

/** By name, what Flux sends to the API server for each of these objects, less the marks that it puts on all. */
async function sentFor(objects) {
  const { kubeconfig, bodies } = await recordingProxy(cluster);
  const project = newProject({
    'app/all.yaml': objects.map((object) => JSON.stringify(object)).join('\n---\n'),
  });
  const args = ['diff', 'kustomization', 'app', '--path=app', '--progress-bar=false'];
  const options = { cwd: project.directory, env: { ...project.env, KUBECONFIG: kubeconfig } };
  const said = await new Promise((resolve) =>
    execFile('flux', [...args, '--kube-api-qps=1000'], options, (_, __, stderr) => resolve(stderr)),
  );
  expect(bodies, said).toHaveLength(objects.length);
  return new Map(
    bodies.map(({ metadata: { creationTimestamp: _, labels, ...metadata }, ...rest }) => {
      const own = Object.entries(labels).filter(([key]) => !key.includes('fluxcd.io'));
      const all = own.length > 0 ? { ...metadata, labels: Object.fromEntries(own) } : metadata;
      return [`${rest.kind} ${metadata.name}`, { ...rest, metadata: all }];
    }),
  );
}

/** For each of Kubernetes' structs, a kind that has it and the way there. */
function placesOfStructs() {
  const places = new Map([...BUILT_IN_KINDS.keys()].map((kind) => [kind, { kind, path: [] }]));
  for (const [name, { kind, path }] of places) {
    for (const [key, field] of Object.entries(definitions[name].properties)) {
      const inner = nameIn(field.items ?? field);
      // An object's own metadata has to have a name, so that of a template stands for it.
      const isFree = definitions[inner]?.properties && !(key === 'metadata' && path.length === 0);
      // Kustomize fails on a node's configSource, which Kubernetes has stopped reading.
      if (isFree && key !== 'configSource' && !places.has(inner))
        places.set(inner, { kind, path: [...path, key, ...(field.items ? [0] : [])] });
    }
  }
  return places;
}

function zerosOf(name) {
  const fields = Object.entries(definitions[name].properties).flatMap(([key, field]) => {
    const { type, properties } = definitions[nameIn(field)] ?? field;
    const isPlain = !properties && !/^(Time|FieldsV1)$/.test(nameIn(field));
    return isPlain ? [[key, Array.isArray(type) ? 0 : ZEROS[type]]] : [];
  });
  return Object.fromEntries(fields);
}

it('schemas/flux.json says what Flux adds to each struct, and which empty values it keeps', async () => {
  const places = [...placesOfStructs()];
  const probe = ({ kind, path }, name, value) => ({
    ...path.reduceRight((inner, step) => (step === 0 ? [inner] : { [step]: inner }), value),
    apiVersion: BUILT_IN_KINDS.get(kind).apiVersion,
    kind,
    metadata: { name, namespace: BUILT_IN_KINDS.get(kind).namespaced ? 'default' : undefined },
    // Flux sends an object as it is if that does not fit its type. Then this would arrive.
    unknown: true,
  });
  const sent = await sentFor(
    places.flatMap(([name, place], i) => [probe(place, `empty-${i}`, {}), probe(place, `zeros-${i}`, zerosOf(name))]),
  );
  expect([...sent.values()].filter(({ unknown }) => unknown)).toEqual([]);

  const lines = places.map(([name, { kind, path }], i) => {
    const isOwn = ([key]) => path.length > 0 || !['apiVersion', 'kind', 'metadata'].includes(key);
    const [adds, zeros] = ['empty', 'zeros'].map((prefix) =>
      Object.entries(path.reduce((value, step) => value[step], sent.get(`${kind} ${prefix}-${i}`))).filter(isOwn),
    );
    const keeps = zeros.map(([key]) => key).filter((key) => key in zerosOf(name));
    return `"${name}": ${JSON.stringify({ adds: Object.fromEntries(adds), keeps })}`;
  });
  await expect(`{\n${lines.sort().join(',\n')}\n}\n`).toMatchFileSnapshot('../../../schemas/flux.json');
});

it('trueup knows what Flux sends for whole objects and for parts of them', async () => {
  const named = (name, { apiVersion, kind }, spec) => ({
    apiVersion,
    kind,
    metadata: { name, namespace: 'default' },
    spec,
  });
  const [statefulSet, ...others] = workloadManifests('default');
  const podSpec = { hostPID: false, automountServiceAccountToken: false, tolerations: [], nodeSelector: {} };
  const objects = [
    ...others,
    volumeManifest('disk', 'default'),
    named('whole', statefulSet, { ...statefulSetManifest('db').spec, replicas: 0, minReadySeconds: 0 }),
    named('zeros', statefulSet, { template: { spec: podSpec } }),
    named('probe', statefulSet, {
      template: { spec: { containers: [{ name: 'db', livenessProbe: { httpGet: {} } }] } },
    }),
    named('port', { apiVersion: 'v1', kind: 'Service' }, { ports: [{ port: 80, appProtocol: 'http' }] }),
    named('custom', { apiVersion: 'source.toolkit.fluxcd.io/v1', kind: 'Bucket' }, { suspend: false, list: [] }),
  ];
  // The API server ignores the status of a claim template.
  const withoutStatus = (all) =>
    JSON.parse(JSON.stringify(all, (key, value) => (key === 'status' ? undefined : value)));
  const sent = await sentFor(objects);
  expect(withoutStatus(objects.map(asFluxSends))).toEqual(
    withoutStatus(objects.map(({ kind, metadata }) => sent.get(`${kind} ${metadata.name}`))),
  );
});
