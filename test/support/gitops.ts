import { createHash } from 'node:crypto';
import { cpSync } from 'node:fs';
import { expect } from 'vitest';
import { groupOf } from '../../src/core/kube/kinds.js';
import { newProject } from './project.ts';

export const REPO = 'https://git.example.com/platform.git';

/** A StatefulSet as someone would write it. `pod` is more lines for its pod spec. */
export const databaseYaml = (name = 'db', pod = '') => `apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ${name}
spec:
  serviceName: ${name}
  selector:
    matchLabels: { app: ${name} }
  template:
    metadata:
      labels: { app: ${name} }
    spec:
      containers:
        - name: db
          image: postgres:16
        - name: agent
          image: registry.example.com/agent:1.0
${pod}`;

/** The same with a claim, which the container `db` mounts. */
export const databaseWithClaimYaml = (tag) =>
  databaseYaml('db', '  volumeClaimTemplates: [{ metadata: { name: data } }]\n').replace(
    'postgres:16',
    `postgres:${tag}\n          volumeMounts: [{ name: data, mountPath: /data }]`,
  );

/** An Application whose sources are in this repository unless they say otherwise. */
export function application(name, source, { namespace = 'shop', metadata, ...rest } = {}) {
  const complete = (one) => ({ repoURL: REPO, targetRevision: 'main', ...one });
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name, namespace: 'argocd', ...metadata },
    spec: {
      destination: { server: 'https://kubernetes.default.svc', namespace },
      ...(Array.isArray(source) ? { sources: source.map(complete) } : { source: complete(source) }),
    },
    ...rest,
  };
}

export function gitRepository(spec = {}, name = 'flux-system') {
  return {
    apiVersion: 'source.toolkit.fluxcd.io/v1',
    kind: 'GitRepository',
    metadata: { name, namespace: 'flux-system' },
    spec: { url: REPO, ref: { branch: 'main' }, ...spec },
  };
}

export function kustomization(name, spec) {
  return {
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name, namespace: 'flux-system' },
    spec: { interval: '1m', prune: true, sourceRef: { kind: 'GitRepository', name: 'flux-system' }, ...spec },
  };
}

function marksOf(owner, { apiVersion, kind, metadata: { name } }, namespace) {
  if (owner.kind === 'Application')
    return {
      annotations: {
        'argocd.argoproj.io/tracking-id': `${owner.metadata.name}:${groupOf(apiVersion)}/${kind}:${namespace}/${name}`,
      },
    };
  const prefix = `${owner.kind === 'HelmRelease' ? 'helm' : 'kustomize'}.toolkit.fluxcd.io`;
  return { labels: { [`${prefix}/name`]: owner.metadata.name, [`${prefix}/namespace`]: owner.metadata.namespace } };
}

/** Built objects as a cluster has them once an app has applied them, and their pods are ready. */
export function appliedBy(owner, objects) {
  return objects.filter(Boolean).map((built) => {
    const object = structuredClone(built);
    const namespace =
      object.metadata.namespace ??
      owner.spec.destination?.namespace ??
      owner.spec.targetNamespace ??
      owner.metadata.namespace;
    const { labels, annotations } = marksOf(owner, object, namespace);
    Object.assign(object.metadata, {
      namespace: object.kind === 'PersistentVolume' ? undefined : namespace,
      uid: createHash('sha1').update(`${object.kind}/${namespace}/${object.metadata.name}`).digest('hex'),
      creationTimestamp: '2026-01-05T09:00:00Z',
      labels: { ...object.metadata.labels, ...labels },
      annotations: { ...object.metadata.annotations, ...annotations },
    });
    if (object.kind !== 'StatefulSet') return object;
    object.spec.replicas ??= 1;
    object.spec.template.spec.terminationGracePeriodSeconds ??= 30;
    const { replicas } = object.spec;
    return { ...object, status: { replicas, readyReplicas: replicas, updatedReplicas: replicas } };
  });
}

/** A project in a repository that needs no settings but its address. */
export function gitOpsProject(files, settings = {}) {
  return newProject({ 'trueup.yaml': { gitops: { repoURL: REPO }, ...settings }, ...files });
}

/** A policy in TypeScript for every StatefulSet. Its body has `object` and `pod`. */
export const scripted = (name, body, options = '') => ({
  [`policies/${name}.ts`]: `export default { name: '${name}', match: { kinds: ['StatefulSet'] }, ${options}
    correct(object, cluster, context) { const pod = object.spec.template.spec; ${body} } };`,
});

async function expectUndoable(project, flags) {
  const { policies } = JSON.parse((await project.succeed('plan', '--format=json', ...flags)).stdout);
  const record = Object.values(project.files()).join();
  const copy = Object.assign(newProject(), { env: project.env });
  cpSync(project.directory, copy.directory, { recursive: true, verbatimSymlinks: true });
  const names = policies.map(({ name }) => name).filter((name) => record.includes(`"${name}"`));
  const { stdout } = await copy.write({ policies: null }).succeed('undo', ...names, ...flags);
  expect(copy.git('diff', '--', '.', ':!manifests', ':!policies'), stdout).toBe('');
  await copy.succeed('synth', '--check', ...flags);
}

/** Synthesizes, checks that a second run would change nothing and that an undo gives the old bytes back, and gives the lines that people's files gain and lose. */
export async function editsBy(project, ...flags) {
  project.write({ '.gitignore': '.cache\n' }).commit();
  const isFirstRun = Object.keys(project.files()).length === 0;
  await project.synth(...flags);
  const again = await project.trueup('synth', '--check', ...flags);
  expect(again.stdout).toBe('The output is up to date.\n');
  const diffs = project
    .git('diff', '--unified=0', '--', '.', ':!manifests')
    .split(/^diff --git a\//m)
    .slice(1);
  if (isFirstRun && diffs.length > 0 && !project.staysEdited) await expectUndoable(project, flags);
  return Object.fromEntries(
    diffs.map((diff) => [
      diff.split(' ')[0],
      diff
        .split('\n')
        .slice(4)
        .filter((line) => /^[+-]/.test(line)),
    ]),
  );
}

export const TAG_LINES = [
  '-          image: registry.example.com/agent:1.0',
  '+          image: registry.example.com/agent:2.0',
];
export const tolerationLines = (indent) =>
  ['tolerations:', '  - key: maintenance', '    operator: Exists', '    effect: NoSchedule'].map(
    (line) => `+${' '.repeat(indent)}${line}`,
  );
