import { beforeAll, expect, it } from 'vitest';
import { application, databaseYaml, kustomization } from '../../support/gitops.ts';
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

const claimIn = (namespace) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'backups', namespace },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});

it('counts the restart for a checksum of a made-up key, and holds nothing for it', async () => {
  const files = chart();
  const hashing = `checksum/token-secret: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}`;
  const project = await deployed('hashed', {
    ...files,
    'templates/secret.yaml': files['templates/secret.yaml'].replace('password: {{ $old.password', 'key: {{ $old.key'),
    [TEMPLATE]: files[TEMPLATE].replace('annotations: { ', `$&${hashing}, `),
  });
  const checksum = () => cluster.get('statefulset', 'hashed', 'hashed').spec.template.metadata.annotations;
  const restarts = [];
  for (const team of ['data', 'storage']) {
    project.policies({ ...LABEL, set: { 'metadata.labels.team': team } });
    const [before, { held, syncChanges }] = [checksum(), await planned(project)];
    await project.synth();
    await synced(project, 'hashed');
    restarts.push(checksum()['checksum/token-secret'] !== before['checksum/token-secret']);
    expect([held, syncChanges.some((one) => one.restarts > 0)]).toEqual([[], restarts.at(-1)]);
  }
  expect(restarts).toEqual([true, !isFlux]);
});

it.runIf(isFlux)('holds a release whose chart refuses an upgrade without its password, as Flux does', async () => {
  const refusal = '{{ if and .Release.IsUpgrade (not .Values.password) }}{{ fail "Give the password" }}{{ end }}';
  const project = (await deployed('strict', { ...chart(), 'templates/NOTES.txt': refusal })).policies(LABEL);
  expect(reasonsOf(await planned(project))).toEqual({ strict: 'sync-differs' });
  project.commit();
  await controller.fetch(project);
  await eventually(() =>
    expect(JSON.stringify(cluster.get('helmrelease', 'strict', 'strict').status)).toContain('Give the password'),
  );
});

/** Does what a hold says to have an app applied again. */
async function resync(project, name, message) {
  if (isFlux) cluster.run('flux', /run flux (.*)\./.exec(message)[1].split(' '));
  else cluster.patch('applications.argoproj.io', name, 'argocd', { operation: { sync: {} } });
  await settled(project, name);
}

it('lets the edit through once the app has been synced, as its hold says', async () => {
  const project = (await deployed('resynced', chart({ password: 'chosen' }))).policies(LABEL);
  cluster.kubectl(['scale', 'statefulset/resynced', '--replicas=5', '--namespace=resynced']);
  const [{ message }] = (await planned(project)).held;
  await resync(project, 'resynced', message);
  expect(cluster.get('statefulset', 'resynced', 'resynced').spec.replicas).toBe(1);
  expect(await planned(project)).toMatchObject({ held: [], syncChanges: [], changes: [{ status: 'new' }] });
});

it('lets the edit through once a StatefulSet has been made anew, as its hold says, and keeps its pod', async () => {
  const project = (await deployed('remade', chart({ password: 'chosen' }))).policies(LABEL);
  const uids = () => cluster.list('pods,pvc', 'remade').map(({ metadata }) => metadata.uid);
  await eventually(() => expect(uids()).toHaveLength(2));
  const before = uids();
  const file = `apps/remade/${TEMPLATE}`;
  project.write({ [file]: project.read(file).replace('storage: 1024Mi', 'storage: 2Gi') }).commit();
  const [{ message }] = (await planned(project)).held;
  expect(message).toContain('--cascade=orphan');

  cluster.kubectl(['delete', 'statefulset/remade', '--cascade=orphan', '--namespace=remade']);
  if (isFlux) await controller.fetch(project);
  await resync(project, 'remade', message);
  const [claim] = cluster.get('statefulset', 'remade', 'remade').spec.volumeClaimTemplates;
  expect([claim.spec.resources.requests.storage, uids()]).toEqual(['2Gi', before]);
  expect(await planned(project)).toMatchObject({ held: [], changes: [{ status: 'new' }] });
});

it.each([
  ['takes', true],
  ['leaves', false],
])('holds the edit only if an app that has left Git %s its claim', async (verb, cascades) => {
  const [name, child] = [`parent-${verb}`, `child-${verb}`];
  const project = (await lab.project(name)).policies(LABEL);
  const declared = isFlux
    ? kustomization(child, { path: 'child', prune: cascades })
    : application(
        child,
        { repoURL: project.repoURL, path: 'child' },
        {
          namespace: name,
          metadata: { finalizers: cascades ? ['resources-finalizer.argocd.argoproj.io'] : undefined },
        },
      );
  if (!isFlux) Object.assign(declared.spec, { project: 'default', syncPolicy: { automated: {} } });
  const file = `apps/${name}/child.yaml`;
  const database = databaseYaml().replace('metadata:\n', `$&  namespace: ${name}\n`);
  project.write({ [file]: declared, [`apps/${name}/db.yaml`]: database, 'child/claim.yaml': claimIn(name) }).commit();
  const pruning = { spec: { prune: true }, syncPolicy: { automated: { prune: true } } };
  controller.deploy(project, name, isFlux ? undefined : name, pruning);
  await eventually(() => cluster.get('pvc', 'backups', name));
  await controller.settle(project);

  const { held } = await planned(project.write({ [file]: null }));
  expect(held).toMatchObject(cascades ? [{ message: expect.stringContaining('with it PersistentVolumeClaim') }] : []);
  project.commit();
  await controller.settle(project);
  await eventually(() => expect(controller.apps(project)).toHaveLength(1));
  await eventually(() => expect(cluster.list('pvc', name)).toHaveLength(cascades ? 0 : 1));
});

it.skipIf(isFlux)('only notes a claim that has left an app which does not prune, and the merge leaves it', async () => {
  const project = await deployed('kept', { ...chart({ password: 'chosen' }), 'templates/claim.yaml': claimIn('kept') });
  expect(await planned(project.write({ 'apps/kept/templates/claim.yaml': null }).policies(LABEL))).toMatchObject({
    held: [],
    syncNotes: expect.arrayContaining([expect.stringContaining('with pruning may delete PersistentVolumeClaim')]),
  });
  await project.synth();
  await synced(project, 'kept');
  expect(cluster.get('pvc', 'backups', 'kept').metadata.deletionTimestamp).toBeUndefined();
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
