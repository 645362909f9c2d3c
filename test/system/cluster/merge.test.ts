import { beforeAll, expect, it } from 'vitest';
import { MAINTENANCE, podSpecOf, reasonsOf, tolerate } from '../../support/policies.ts';
import { databaseChart } from './lab/estate.ts';
import { changedFields, eventually, inFolder, isFlux, useLab } from './lab/index.ts';

const lab = useLab({ mutates: true });
const { cluster, controller } = lab;

const TEMPLATE = 'templates/statefulset.yaml';
const INJECTED = { key: 'injected', operator: 'Exists' };
const LABEL = {
  name: 'team',
  rule: 'fields',
  match: { kinds: ['StatefulSet'] },
  set: { 'metadata.labels.team': 'data' },
};

/** A chart as the public ones are: a claim, respelt amounts, a checksum, and a password that it makes up once. */
function chart({ password = '', looksUp = '.Release.Name' } = {}) {
  const files = databaseChart();
  const kept = looksUp ? `(lookup "v1" "Secret" .Release.Namespace ${looksUp}).data` : 'dict';
  return {
    ...files,
    'values.yaml': `${files['values.yaml'].replace('"16"', '"16.1"')}labels: {}\npassword: "${password}"\n`,
    'templates/secret.yaml': `{{- $old := ${kept} | default dict }}
apiVersion: v1
kind: Secret
metadata: { name: {{ .Release.Name }} }
data:
  password: {{ $old.password | default (.Values.password | default (randAlphaNum 12) | b64enc) }}
`,
    [TEMPLATE]: `${files[TEMPLATE]
      .replace('    tier: database\n', '$&    {{- with .Values.labels }}{{ toYaml . | nindent 4 }}{{ end }}\n')
      .replace(
        '    spec:\n',
        '      annotations: { checksum/database: {{ sha256sum .Values.database }} }\n$&      hostIPC: false\n',
      )
      .replace(
        '          env:\n',
        `          resources: { requests: { cpu: 0.5, memory: 1024Mi } }
          ports: [{ containerPort: 5432 }]
          volumeMounts: [{ name: data, mountPath: /data }]
$&            - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: EMPTY, value: "" }
`,
      )}  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1024Mi } } }
`,
  };
}

async function deployed(name, files, spec) {
  const project = await lab.project(name);
  project.write(inFolder(`apps/${name}`, files)).commit();
  if (isFlux) {
    controller.deployChart(project, name, name);
    const { apiVersion, kind, spec } = cluster.get('helmrelease', name, name);
    project.write({ 'release.yaml': { apiVersion, kind, metadata: { name, namespace: name }, spec } }).commit();
  } else {
    // Self-healing would take a change by hand back at once.
    controller.deploy(project, name, name, { syncPolicy: { automated: {} } });
  }
  if (spec) cluster.patch('applications.argoproj.io', name, 'argocd', { spec });
  await eventually(() => cluster.get('statefulset', name, name));
  await settled(project, name);
  return project;
}

/** An app that admission keeps changing is never Synced under Argo CD, so this goes by its history. */
async function settled(project, name) {
  await controller.settle(project, { unsynced: [name] });
  if (isFlux) return;
  await eventually(() => {
    const { status, operation } = cluster.get('applications.argoproj.io', name, 'argocd');
    expect([status.history.at(-1).revision, operation]).toEqual([project.git('rev-parse', 'HEAD'), undefined]);
  });
}

function synced(project, name) {
  project.commit();
  return settled(project, name);
}

async function planned(project, ...flags) {
  await project.succeed('snapshot');
  const plan = await project.plan(...flags);
  expect(await project.plan('--live', '--cluster=prod', ...flags)).toEqual(plan);
  return plan;
}

beforeAll(async () => {
  const pod = (fields) =>
    `Object{ spec: Object.spec{ template: Object.spec.template{ spec: Object.spec.template.spec{ ${fields} } } } }`;
  const container = (name, image) => `Object.spec.template.spec.containers{ name: "${name}", image: "${image}" }`;
  const containers = [container('mesh', 'mesh:1'), container('agent', 'mirror.example.com/agent:1.0')];
  const tolerating = `!has(object.spec.template.spec.tolerations) ? [JSONPatch{ op: "add", path: "/spec/template/spec/tolerations", value: [${JSON.stringify(INJECTED)}] }]
    : object.spec.template.spec.tolerations.exists(one, one.key == "injected") ? []
    : [JSONPatch{ op: "add", path: "/spec/template/spec/tolerations/-", value: ${JSON.stringify(INJECTED)} }]`;
  const head = (kind) => ({ apiVersion: 'admissionregistration.k8s.io/v1beta1', kind, metadata: { name: 'mesh' } });
  const resourceRules = [
    { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['statefulsets'] },
  ];
  cluster.create(
    {
      ...head('MutatingAdmissionPolicy'),
      spec: {
        matchConstraints: {
          resourceRules,
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'ordinary' } },
        },
        reinvocationPolicy: 'Never',
        mutations: [
          { patchType: 'ApplyConfiguration', applyConfiguration: { expression: pod(`containers: [${containers}]`) } },
          { patchType: 'JSONPatch', jsonPatch: { expression: tolerating } },
        ],
      },
    },
    { ...head('MutatingAdmissionPolicyBinding'), spec: { policyName: 'mesh' } },
  );
});

it('holds the edit of an app whose database was upgraded or scaled by hand, until Git has that too', async () => {
  const project = (await deployed('upgraded', chart({ password: 'chosen' }))).policies(tolerate());
  cluster.kubectl(['set', 'image', 'statefulset/upgraded', 'db=postgres:17.2', '--namespace=upgraded']);
  cluster.kubectl(['scale', 'statefulset/upgraded', '--replicas=5', '--namespace=upgraded']);
  const commit = (from, to) =>
    project.write({ 'apps/upgraded/values.yaml': project.read('apps/upgraded/values.yaml').replace(from, to) });

  expect((await planned(project)).held).toMatchObject([
    {
      reason: 'sync-differs',
      message: expect.stringContaining('"postgres:17.2" in the cluster and "postgres:16.1" in Git'),
    },
  ]);
  commit('16.1', '17.2');
  expect((await planned(project)).held).toMatchObject([
    { reason: 'sync-differs', message: expect.stringContaining('spec.replicas is 5 in the cluster and 1 in Git') },
  ]);
  commit('replicas: 1', 'replicas: 5');
  expect(await planned(project)).toMatchObject({ held: [], changes: [{ restarts: 5 }], syncChanges: [] });
});

it('tells of a harmless change by hand that the sync takes back, and counts its restart', async () => {
  const project = (await deployed('tuned', chart({ password: 'chosen' }))).policies(LABEL);
  cluster.kubectl(['set', 'image', 'statefulset/tuned', 'agent=registry.example.com/agent:1.1', '--namespace=tuned']);
  const before = cluster.get('statefulset', 'tuned', 'tuned');

  expect(await planned(project, '--no-restarts')).toMatchObject({
    changes: [],
    waiting: [{ waitsFor: 'another-run' }],
  });
  const { changes, syncChanges } = await planned(project);
  expect(syncChanges).toMatchObject([{ restarts: 1 }]);
  await project.synth();
  await synced(project, 'tuned');
  expect(changedFields(before, cluster.get('statefulset', 'tuned', 'tuned'))).toMatchObject(
    Object.fromEntries([...changes, ...syncChanges].flatMap(({ fields }) => fields.map(({ path, to }) => [path, to]))),
  );
});

it.each([
  ['it', '.Release.Name'],
  ['another', '"other"'],
  ['nothing', false],
])('holds a made-up password only if the sync replaces it: the chart looks up %s', async (what, looksUp) => {
  const name = `random-${what}`;
  const project = (await deployed(name, chart({ looksUp }))).policies(LABEL);
  const password = () => cluster.get('secret', name, name).data.password;
  const [before, plan] = [password(), await planned(project, '--no-restarts')];

  // The owner's edit shows what the controller does.
  const file = `apps/${name}/values.yaml`;
  await synced(project.write({ [file]: project.read(file).replace('labels: {}', 'labels: { team: data }') }), name);
  const isReplaced = password() !== before;
  expect(isReplaced).toBe(!(isFlux && what === 'it'));
  expect(reasonsOf(plan)).toEqual(isReplaced ? { [name]: 'sync-differs' } : {});
});

it('has nothing to say of an autoscaler, admission and ignored differences, before the merge or after', async () => {
  const ignoring = {
    syncPolicy: { syncOptions: ['RespectIgnoreDifferences=true'] },
    ignoreDifferences: [{ group: 'apps', kind: 'StatefulSet', jsonPointers: ['/spec/replicas'] }],
  };
  const data = {
    'resource.customizations.ignoreDifferences.apps_StatefulSet': 'jsonPointers: [/metadata/labels/tier]',
  };
  if (!isFlux) cluster.patch('configmap', 'argocd-cm', 'argocd', { data });
  const project = await deployed('ordinary', chart({ password: isFlux ? '' : 'chosen' }), !isFlux && ignoring);
  const database = () => cluster.get('statefulset', 'ordinary', 'ordinary');
  cluster.create({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'ordinary', namespace: 'ordinary' },
    spec: {
      minReplicas: 3,
      maxReplicas: 5,
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'ordinary' },
    },
  });
  if (!isFlux) cluster.patch('statefulset', 'ordinary', 'ordinary', { metadata: { labels: { tier: 'gold' } } });
  await eventually(() => expect(database().spec.replicas).toBe(3));
  expect(podSpecOf(database()).containers.map(({ image }) => image)).toContain('mirror.example.com/agent:1.0');

  project.policies(tolerate());
  const quiet = {
    held: [],
    syncChanges: [],
    changes: [{ fields: [{ from: [INJECTED], to: [MAINTENANCE, INJECTED] }] }],
  };
  expect(await planned(project)).toMatchObject(quiet);
  await project.synth();
  expect(await planned(project)).toMatchObject(quiet);
  // Argo CD ignores the count, so it is no change that the correction brings.
  if (!isFlux) expect((await project.trueup('verify')).stdout).not.toContain('spec.replicas would change');

  const before = database();
  await synced(project, 'ordinary');
  await eventually(() => {
    const { 'metadata.labels["helm.sh/chart"]': _, ...fields } = changedFields(before, database());
    expect(fields).toEqual({ 'spec.template.spec.tolerations': [MAINTENANCE, INJECTED] });
  });
  expect(await planned(project)).toMatchObject({ held: [], syncChanges: [], changes: [] });
});
