import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { patternOfJq } from '../../../src/deliver/controllers/ignored-fields.js';
import { mayBeStoredAs } from '../../../src/deliver/git/merge/unmet.js';
import { configMap, resource } from '../../../src/engine/testing/index.js';
import {
  application,
  appliedBy,
  databaseWithClaimYaml,
  databaseYaml,
  gitOpsProject,
  gitRepository,
  kustomization,
} from '../../support/gitops.ts';
import {
  AGENT_IMAGE,
  agent,
  MAINTENANCE,
  namesOf,
  podSpecOf,
  reasonsOf,
  SPOT,
  tolerate,
} from '../../support/policies.ts';
import { listOf } from '../../support/project.ts';

const [DB, CACHE] = ['apps/shop/db.yaml', 'apps/shop/cache.yaml'];
const FILES = {
  [DB]: databaseWithClaimYaml('16.1').replace(':1.0\n', ':1.0\n          env: [{ name: MODE, value: marmalade }]\n'),
  [CACHE]: databaseYaml('cache'),
};
const ON_DB = { match: { kinds: ['StatefulSet'], names: ['db'] } };
const LABEL = { name: 'team', rule: 'fields', ...ON_DB, set: { 'metadata.labels.team': 'data' } };
const PRUNING = { syncPolicy: { automated: { prune: true } } };

/** An app of a database and a cache that is synced. `inCluster` then changes those, and may give more objects. */
function shop(inCluster = () => {}, { spec, settings, files = FILES, isFlux } = {}) {
  const project = gitOpsProject(files, settings).policies(LABEL);
  const revision = project.commit();
  const app = isFlux
    ? kustomization('shop', { path: 'apps/shop', targetNamespace: 'shop' })
    : application('shop', { path: 'apps/shop' }, { status: { history: [{ revision }] } });
  Object.assign(app.spec, spec);
  const objects = appliedBy(app, Object.values(files).flatMap(readKubernetesYaml));
  const more = inCluster(...objects, app);
  const state = [app, isFlux ? gitRepository() : [], objects, Array.isArray(more) ? more : []];
  return project.write({ 'export.json': listOf(state) });
}

/** The plan from a snapshot, which has to be that of the export. */
async function planOf(project, ...flags) {
  const fromExport = ['--state=export.json', '--cluster=prod'];
  await project.succeed('snapshot', ...fromExport);
  const plan = await project.plan(...flags);
  expect(await project.plan(...fromExport, ...flags)).toEqual(plan);
  return plan;
}

const commit = (project, file, from, to) => project.write({ [file]: project.read(file).replace(from, to) });
const setImage = (workload, index, image) => Object.assign(podSpecOf(workload).containers[index], { image });
const scale = (db) => Object.assign(db.spec, { replicas: 5 });
const raiseCache = (_, cache) => setImage(cache, 1, 'registry.example.com/agent:1.1');
const podField = (name) => ({ 'f:spec': { 'f:template': { 'f:spec': { [`f:${name}`]: {} } } } });
const managed = (manager, operation, fieldsV1, more) => ({
  manager,
  operation,
  fieldsType: 'FieldsV1',
  fieldsV1,
  ...more,
});
const ownedByArgo = (object, fields, ...others) =>
  Object.assign(object.metadata, { managedFields: [managed('argocd-controller', 'Apply', fields), ...others] });

describe('a sync that would do harm', () => {
  it.each([
    [
      'an older database',
      (db) => setImage(db, 0, 'postgres:17.2'),
      'containers[db].image is "postgres:17.2" in the cluster and "postgres:16.1" in Git',
    ],
    ['fewer members', scale, 'spec.replicas is 5 in the cluster and 2 in Git'],
  ])('holds the edit for %s', async (_, byHand, words) => {
    const files = { ...FILES, [DB]: FILES[DB].replace('spec:\n', 'spec:\n  replicas: 2\n') };
    const project = shop(byHand, { files });
    expect((await planOf(project)).held).toMatchObject([
      { reason: 'sync-differs', message: expect.stringContaining(words) },
    ]);
    await project.synth();
    expect(project.read(DB)).toBe(files[DB]);
  });

  it('holds the edit of another object of the app, even of another kind', async () => {
    const files = {
      ...FILES,
      [CACHE]: FILES[CACHE].replace('StatefulSet', 'Deployment').replace(/.*serviceName.*\n/, ''),
    };
    const project = shop((db) => setImage(db, 0, 'postgres:17.2'), { files });
    project.policies({ ...LABEL, match: { kinds: ['Deployment'] } });
    expect(reasonsOf(await planOf(project))).toEqual({ cache: 'sync-differs' });
  });

  it.each([
    ['unmounts a volume', (project) => commit(project, DB, /.*volumeMounts.*\n/, ''), 'take volume data away'],
    ['deletes a database', (project) => project.write({ [DB]: null }), 'delete StatefulSet/shop/db'],
    [
      'changes an immutable field',
      (project) => commit(project, DB, 'serviceName: db', 'serviceName: other'),
      'refuses',
    ],
  ])('holds the edit behind an unsynced commit that %s', async (_, change, words) => {
    const project = change(shop(undefined, { spec: PRUNING })).policies({
      ...LABEL,
      match: { ...ON_DB.match, names: ['cache'] },
    });
    expect((await planOf(project)).held).toMatchObject([
      { reason: 'sync-differs', message: expect.stringContaining(words) },
    ]);
  });

  const withScratch = FILES[DB].replace(
    '[{ name: data, mountPath',
    '[{ name: tmp, mountPath: /tmp }, { name: data, mountPath',
  );
  it.each([
    ['a newer database', [DB, '16.1', '17.2']],
    ['an older sidecar', [DB, 'agent:1.0', 'agent:0.9']],
    ['more members', [DB, 'spec:\n', 'spec:\n  replicas: 3\n']],
    ['fewer members of a workload without claims', [CACHE, 'spec:\n', 'spec:\n  replicas: 0\n']],
    ['no mount of a scratch volume', [DB, '{ name: tmp, mountPath: /tmp }, ', '']],
    ['a change of a mutable field', [DB, 'spec:\n', 'spec:\n  minReadySeconds: 5\n']],
  ])('is not one that brings %s, which is only listed', async (_, change) => {
    const project = commit(shop(undefined, { files: { ...FILES, [DB]: withScratch } }), ...change);
    expect(await planOf(project)).toMatchObject({
      held: [],
      changes: [{ status: 'new' }],
      syncChanges: [{ fate: 'changed' }],
    });
  });

  it('is not one that leaves a database behind, since its app does not prune', async () => {
    const project = shop()
      .write({ [DB]: null })
      .policies({ ...LABEL, match: { ...ON_DB.match, names: ['cache'] } });
    expect(await planOf(project)).toMatchObject({ held: [], changes: [{ status: 'new' }], syncChanges: [] });
  });

  it.each([
    ['Retain', 'Delete', { db: 'sync-differs' }],
    ['Delete', 'Retain', {}],
  ])('is one that takes claims from %s to %s only if that deletes them', async (live, inGit, reasons) => {
    const retention = `spec:\n  persistentVolumeClaimRetentionPolicy: { whenDeleted: ${live} }\n`;
    const project = shop(undefined, { files: { ...FILES, [DB]: FILES[DB].replace('spec:\n', retention) } });
    expect(reasonsOf(await planOf(commit(project, DB, live, inGit)))).toEqual(reasons);
  });

  it('lets an edit through that gives the database a newer version itself', async () => {
    const project = shop((db) => setImage(db, 0, 'postgres:17.2'), { isFlux: true });
    const plan = await planOf(project.policies(agent('17.4', { container: 'db', ...ON_DB })));
    expect(plan).toMatchObject({ held: [], syncChanges: [], changes: [{ status: 'new' }] });
  });

  it('is a risk once the edit is written', async () => {
    const project = shop();
    await project.synth('--state=export.json', '--cluster=prod');
    commit(project, 'export.json', 'postgres:16.1', 'postgres:17.2');
    expect((await planOf(project)).syncChanges).toMatchObject([
      { risks: [expect.stringContaining('back from postgres:17.2'), expect.stringContaining('has no claim at')] },
    ]);
  });
});

const MORE = 'apps/shop/more.yaml';
const manifest = (kind, name, rest = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
const claim = (metadata = {}) =>
  manifest('PersistentVolumeClaim', 'backups', { spec: { resources: { requests: { storage: '10Gi' } } } }, metadata);
const withMore = (...objects) => ({ ...FILES, [MORE]: objects.map((one) => JSON.stringify(one)).join('\n---\n') });
const messagesOf = ({ held }) => held.map(({ reason, message }) => `${reason}: ${message}`).join('\n');

describe('an object that has left Git', () => {
  /** Its file is deleted, so only the app's own list still has it. */
  function dropping(object, { isDropped = false, ...options } = {}) {
    const {
      kind,
      metadata: { name },
    } = object;
    const listing = (...all) => {
      const inventory = { entries: [{ id: `shop_${name}__${kind}`, v: 'v1' }] };
      const resources = [{ version: 'v1', kind, namespace: 'shop', name, requiresPruning: isDropped }];
      all.at(-1).status = { ...all.at(-1).status, ...(options.isFlux ? { inventory } : { resources }) };
      inventory.entries.push(...['db', 'cache'].map((one) => ({ id: `shop_${one}_apps_StatefulSet`, v: 'v1' })));
    };
    return shop(listing, { files: withMore(object), ...options }).write({ [MORE]: null });
  }

  it.each([
    ['Argo CD', { spec: PRUNING }],
    ['Argo CD, which has noticed', { spec: PRUNING, isDropped: true }],
    ['Flux', { isFlux: true }],
  ])('holds the edit if it is a claim, under %s', async (_, options) => {
    expect(messagesOf(await planOf(dropping(claim(), options)))).toMatch(
      /^sync-differs: .*delete PersistentVolumeClaim\/shop\/backups/,
    );
  });

  it('is left alone if its annotation spares it', async () => {
    const spared = claim({ annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } });
    expect(await planOf(dropping(spared, { spec: PRUNING, isDropped: true }))).toMatchObject({
      held: [],
      syncChanges: [],
      syncNotes: [],
    });
  });

  it('gets a note if only a sync by hand may prune it', async () => {
    expect(await planOf(dropping(claim()))).toMatchObject({
      held: [],
      syncNotes: [expect.stringMatching(/with pruning may delete PersistentVolumeClaim/)],
    });
  });

  it('is listed if it is harmless, although its kind is not read', async () => {
    expect(await planOf(dropping(manifest('Service', 'old'), { spec: PRUNING }))).toMatchObject({
      held: [],
      syncChanges: [{ object: { kind: 'Service', name: 'old' }, fate: 'deleted' }],
    });
  });

  it.each([
    ['Secret', 'secretRef', {}],
    ['ConfigMap', 'configMapRef', PRUNING],
  ])('holds the edit if it is a %s in use, until the pods use a copy', async (kind, key, spec) => {
    const files = withMore(manifest(kind, 'login'));
    files[DB] = files[DB].replace('env: [', `envFrom: [{ ${key}: { name: login, optional: true } }]\n          env: [`);
    const project = shop(undefined, { files, spec }).write({ [MORE]: '# moved\n' });
    expect(messagesOf(await planOf(project))).toMatch(
      /^sync-differs: .*still used by StatefulSet\/shop\/db.*another name/,
    );
    expect((await planOf(commit(project, DB, 'name: login', 'name: login-copy'))).held).toEqual([]);
  });
});

describe('an app that has left Git', () => {
  const CHILD = 'apps/shop/orders.yaml';
  const FINALIZER = { finalizers: ['resources-finalizer.argocd.argoproj.io/background'] };
  const SET = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: 'all', namespace: 'argocd' },
  };
  const argo = (metadata, rest = {}) =>
    application('orders', { path: 'orders' }, { namespace: 'orders', metadata, ...rest });
  const flux = (spec) => kustomization('orders', { path: 'orders', targetNamespace: 'orders', ...spec });
  const release = (spec) => ({
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata: { name: 'orders', namespace: 'orders' },
    spec: { chart: { spec: { chart: 'orders' } }, ...spec },
  });
  const listing = (group, kind) => ({
    status: { resources: [{ group, version: 'v1', kind, namespace: 'orders', name: 'one' }] },
  });
  const database = (annotations = {}) => {
    const [object] = readKubernetesYaml(databaseWithClaimYaml('16.1'));
    return { ...object, metadata: { name: 'orders', annotations } };
  };

  /** The shop has deployed `declared`, which is or makes the app of `objects`. */
  function dropping(app, objects, declared = app) {
    const inCluster = () => [declared === app ? [] : app, appliedBy(app, objects)];
    const files = { ...FILES, [CHILD]: JSON.stringify(declared) };
    return shop(inCluster, { files, spec: PRUNING }).write({ [CHILD]: '# gone\n' });
  }
  const ofSet = { ...FINALIZER, ownerReferences: [{ ...SET, metadata: undefined, name: 'all', controller: true }] };

  it.each(
    [
      ['an Application with a finalizer', argo(FINALIZER), [database()]],
      ['an ApplicationSet', argo(ofSet), [database()], SET],
      ['a Kustomization that prunes', flux(), [database()]],
      ['a Kustomization that deletes', flux({ prune: false, deletionPolicy: 'Delete' }), [database()]],
      ['a HelmRelease', release(), [database()]],
    ].map(([name, ...rest]) => [name, rest]),
  )('holds the edit if %s takes a database along', async (_, parts) => {
    expect(messagesOf(await planOf(dropping(...parts)))).toMatch(
      /^sync-differs: .*, which has left Git, and with it StatefulSet\/orders\/orders, which keeps data/,
    );
  });

  it.each([
    ['', 'PersistentVolumeClaim'],
    ['postgresql.cnpg.io', 'Cluster'],
  ])('holds it for a $1 that only its own list has', async (group, kind) => {
    const plan = await planOf(dropping(argo(FINALIZER, listing(group, kind)), []));
    expect(messagesOf(plan)).toMatch(new RegExp(`with it ${kind}\\S*/orders/one, which .*keeps? data`));
  });

  it.each([
    ['an Application has no finalizer', argo(), {}],
    ['Argo CD has to spare it', argo(FINALIZER), { 'argocd.argoproj.io/sync-options': 'Delete=false' }],
    ['a Kustomization orphans it', flux({ deletionPolicy: 'Orphan' }), {}],
    ['a Kustomization does not prune', flux({ prune: false }), {}],
    ['a HelmRelease is suspended', release({ suspend: true }), {}],
    ['Helm keeps it', release(), { 'helm.sh/resource-policy': 'keep' }],
  ])('leaves the database if %s', async (_, app, annotations) => {
    expect(await planOf(dropping(app, [database(annotations)]))).toMatchObject({
      held: [],
      syncChanges: [{ object: { kind: app.kind }, fate: 'deleted' }],
    });
  });

  it('lists the harmless objects that go with it', async () => {
    expect(await planOf(dropping(argo(FINALIZER), readKubernetesYaml(databaseYaml('web'))))).toMatchObject({
      held: [],
      syncChanges: [{ object: { kind: 'Application' } }, { object: { name: 'web' }, fate: 'deleted' }],
    });
  });
});

it.each([
  [
    'the same folder',
    'apps/shop',
    [expect.stringMatching(/^Another cluster .* through clusters\/dev\/kustomization.yaml/)],
  ],
  ['a folder of its own', 'apps/elsewhere', []],
])('tells of a cluster without a snapshot if it shares a declaration that names %s', async (_, path, notes) => {
  const root = kustomization('root', { path: 'clusters/prod' });
  const app = kustomization('shop', { path: 'apps/shop', targetNamespace: 'shop' });
  const patch = JSON.stringify([{ op: 'replace', path: '/spec/path', value: 'apps/shop' }]);
  const project = gitOpsProject({
    ...FILES,
    'clusters/base/shop.yaml': { ...app, spec: { ...app.spec, path } },
    'clusters/base/kustomization.yaml': { resources: ['shop.yaml'] },
    'clusters/prod/kustomization.yaml': { resources: ['../base'], patches: [{ patch, target: { name: 'shop' } }] },
    'clusters/dev/kustomization.yaml': { resources: ['../base'] },
  }).policies(LABEL);
  const objects = appliedBy(app, Object.values(FILES).flatMap(readKubernetesYaml));
  project.write({ 'export.json': listOf(root, appliedBy(root, [app]), gitRepository(), objects) });
  expect(await planOf(project)).toMatchObject({ changes: [{ status: 'new' }], syncNotes: notes });
});

describe('hidden text of a workload', () => {
  const files = { ...FILES, [DB]: FILES[DB].replace('env: [', 'env: [{ name: DB_PASSWORD, value: first-quince }, ') };
  const [SYNC, BEFORE, AFTER] = ['10', '09', '11'].map((hour) => `2026-01-05T${hour}:00:00Z`);
  const takenBy = (name, operation, time, value) => (db) => {
    const env = { 'f:env': { [`k:{"name":"${name}"}`]: { 'f:value': {} } } };
    const fields = { 'f:spec': { 'f:template': { 'f:spec': { 'f:containers': { 'k:{"name":"agent"}': env } } } } };
    db.metadata.managedFields = [
      managed('argocd-controller', operation, {}, { time: SYNC }),
      managed('kubectl-set', 'Update', fields, { time }),
    ];
    if (value) podSpecOf(db).containers[1].env.find((one) => one.name === name).value = value;
  };

  it.each([
    ['by hand', () => shop(takenBy('DB_PASSWORD', 'Update', AFTER, 'second-quince'), { files })],
    [
      'by hand, under server-side apply',
      () => shop(takenBy('DB_PASSWORD', 'Apply', BEFORE, 'second-quince'), { files }),
    ],
    ['by a commit', () => commit(shop(undefined, { files }), DB, 'first-', 'second-')],
  ])('holds the edit if it is a password that was changed %s', async (_, make) => {
    const project = make();
    const plan = await planOf(project);
    expect(messagesOf(plan)).toMatch(/^sync-differs: .*change a credential .*env\[DB_PASSWORD\]/);
    expect(JSON.stringify([plan, project.files('snapshots')])).not.toContain('quince');
  });

  it('is no change if its owner came before the last sync', async () => {
    expect(await planOf(shop(takenBy('DB_PASSWORD', 'Update', BEFORE), { files }))).toMatchObject({
      held: [],
      syncChanges: [],
    });
  });

  it('is only listed if it is no password', async () => {
    expect(await planOf(shop(takenBy('MODE', 'Update', AFTER, 'quince-jelly'), { files }))).toMatchObject({
      held: [],
      syncChanges: [{ restarts: 1, fields: [{ path: 'spec.template.spec.containers[agent].env[MODE].value' }] }],
    });
  });
});

describe('a stopped workload', () => {
  const counted = (file, replicas) => ({
    ...FILES,
    [file]: FILES[file].replace('spec:\n', `spec:\n  replicas: ${replicas}\n`),
  });
  const stop = (workload) => Object.assign(workload.spec, { replicas: 0 }) && ownedByArgo(workload, {});
  const listed = { held: [], syncChanges: [{ fields: [{ path: 'spec.replicas', from: 0, to: 3 }] }] };

  it('holds the edit if it keeps data', async () => {
    expect(messagesOf(await planOf(shop(stop, { files: counted(DB, 3) })))).toMatch(
      /^sync-differs: .*start StatefulSet\/shop\/db/,
    );
  });

  it('is only listed if it keeps none, or if a commit starts it', async () => {
    expect(await planOf(shop((_, cache) => stop(cache), { files: counted(CACHE, 3) }))).toMatchObject(listed);
    expect(await planOf(commit(shop(stop, { files: counted(DB, 0) }), DB, 'replicas: 0', 'replicas: 3'))).toMatchObject(
      listed,
    );
  });
});

describe('the other kinds of an app', () => {
  const sized = (storage) => (_db, _cache, live) => Object.assign(live.spec.resources.requests, { storage });

  it('have their claims compared, since one that has grown fails the sync', async () => {
    const files = withMore(claim());
    expect(messagesOf(await planOf(shop(sized('50Gi'), { files })))).toMatch(
      /"50Gi" in the cluster and "10Gi" in Git. First commit what the cluster has.$/,
    );
    expect(await planOf(shop(sized('10240Mi'), { files }))).toMatchObject({ held: [], syncChanges: [], syncNotes: [] });
  });

  it('have their CronJobs compared', async () => {
    const jobTemplate = { spec: { template: { spec: { containers: [{ name: 'purge', image: 'purge:1' }] } } } };
    const files = withMore(
      manifest('CronJob', 'purge', { apiVersion: 'batch/v1', spec: { suspend: false, jobTemplate } }),
    );
    const project = shop((_db, _cache, live) => Object.assign(live.spec, { suspend: true }), { files });
    expect((await planOf(project)).syncChanges).toMatchObject([{ fields: [{ path: 'spec.suspend', to: false }] }]);
  });

  it('are named if they are not compared, with advice that works', async () => {
    const files = withMore(
      manifest('Service', 'db', { spec: { selector: { role: 'blue' } } }),
      manifest('ConfigMap', 'conf', { data: { conf: 'level = marmalade' } }),
      manifest('Secret', 'login'),
    );
    const project = shop(
      (_db, _cache, service, conf) => {
        service.spec.selector.role = 'green';
        conf.data.conf = 'level = quince';
        ownedByArgo(conf, {}, managed('kubectl-patch', 'Update', { 'f:data': { 'f:conf': {} } }));
      },
      { files },
    );
    const [note] = (await planOf(project)).syncNotes;
    expect(note).toMatch(/^The ConfigMaps, Secrets and Services of the edited apps were not compared/);
    expect(await planOf(commit(project, 'trueup.yaml', /$/, `${/compare: \[.*?\]/.exec(note)[0]}\n`))).toMatchObject({
      syncChanges: [{ fields: [{ path: 'data.conf' }] }, { fields: [{ path: 'spec.selector' }] }],
      syncNotes: [expect.stringMatching(/^The Secrets of/)],
    });
    expect(JSON.stringify(project.files('snapshots'))).not.toContain('quince');
  });
});

describe('an unsynced commit', () => {
  it('of a larger claim template is told by its size, and not answered with a sync', async () => {
    const sizedTemplate = '{ metadata: { name: data }, spec: { resources: { requests: { storage: 10Gi } } } }';
    const files = { ...FILES, [DB]: FILES[DB].replace('{ metadata: { name: data } }', sizedTemplate) };
    const defaulted = (db) => Object.assign(db.spec.volumeClaimTemplates[0].spec, { volumeMode: 'Filesystem' });
    expect(messagesOf(await planOf(commit(shop(defaulted, { files }), DB, '10Gi', '20Gi')))).toMatch(
      /: spec.volumeClaimTemplates\[0\].spec.resources.requests.storage is "10Gi" in the cluster and "20Gi" in Git. First .*--cascade=orphan/,
    );
  });

  it.each([
    ['17.2', true],
    ['16.4', false],
  ])('from 16.1 to %s is a risk: %s', async (tag, isRisk) => {
    const [{ risks }] = (await planOf(commit(shop(), DB, '16.1', tag))).syncChanges;
    expect(risks.some((risk) => risk.includes('new major version'))).toBe(isRisk);
  });
});

describe('what else the sync changes', () => {
  it('is in every report, with its restarts', async () => {
    const project = shop(raiseCache);
    expect((await planOf(project)).syncChanges).toMatchObject([
      {
        object: { name: 'cache' },
        fate: 'changed',
        restarts: 1,
        fields: [{ path: AGENT_IMAGE, to: 'registry.example.com/agent:1.0' }],
      },
    ]);
    const report = async (format) => (await project.succeed('plan', `--format=${format}`)).stdout;
    for (const format of ['text', 'markdown', 'sarif', 'junit'])
      expect(await report(format), format).toMatch(/the sync also changes.*agent:1\.1/is);
    expect(await report('text')).toContain('1 change, 1 pod restart, the sync changes 1 more object');
    expect(await report('title')).toContain('Restart 1 pod');
  });

  it('has what an unsynced commit adds, drops and rewrites, but none of its text', async () => {
    const project = shop(undefined, { spec: PRUNING }).write({ [CACHE]: databaseYaml('queue') });
    commit(project, DB, 'marmalade', 'quince-jelly');
    const { syncChanges } = await planOf(project);
    expect(syncChanges).toMatchObject([
      { object: { name: 'cache' }, fate: 'deleted' },
      {
        object: { name: 'db' },
        restarts: 1,
        fields: [{ path: 'spec.template.spec.containers[agent].env[MODE].value' }],
      },
      { object: { name: 'queue' }, fate: 'created' },
    ]);
    expect(JSON.stringify([syncChanges, project.files('snapshots')])).not.toMatch(/marmalade|quince/);
  });

  it('has a field that the controller owns and Git has dropped, although the last sync is unknown', async () => {
    const project = shop((db, _, app) => {
      Object.assign(podSpecOf(db), { priorityClassName: 'database', runtimeClassName: 'injected' });
      ownedByArgo(db, podField('priorityClassName'));
      app.status = undefined;
    });
    expect((await planOf(project)).syncChanges).toMatchObject([
      { fields: [{ path: 'spec.template.spec.priorityClassName' }] },
    ]);
  });

  it("has the commit in a pod's chart label, if the chart is in this repository", async () => {
    const files = {
      ...FILES,
      [DB]: FILES[DB].replace('      labels: { app: db }', '      labels: { app: db, chart: db-1.0 }'),
    };
    const restartsWith = async (commitOf) => {
      const label = (db, _, app) =>
        Object.assign(db.spec.template.metadata.labels, { chart: `db-1.0_${commitOf(app)}` });
      return (await planOf(shop(label, { files }))).syncChanges.map(({ restarts }) => restarts);
    };
    expect(await restartsWith((app) => app.status.history[0].revision.slice(0, 12))).toEqual([1]);
    expect(await restartsWith(() => '0123456789ab')).toEqual([]);
  });

  it('makes a harmless edit wait under --no-restarts', async () => {
    expect(await planOf(shop(raiseCache), '--no-restarts')).toMatchObject({
      changes: [],
      syncChanges: [],
      waiting: [{}],
    });
    expect(await planOf(shop(), '--no-restarts')).toMatchObject({ changes: [{}], waiting: [] });
  });

  it('waits for its stage', async () => {
    const stages = [{ name: 'first', match: { names: ['cache'] } }, { name: 'rest' }];
    const project = shop(raiseCache, { settings: { rollout: { stages } } }).policies({
      ...LABEL,
      match: { kinds: ['StatefulSet'] },
    });
    expect((await planOf(project)).waiting).toMatchObject([{ object: { name: 'db' }, waitsFor: 'stage' }]);
  });

  it('takes a place in the wave, also once the edit is written', async () => {
    const other = application('other', { path: 'apps/other' }, { namespace: 'warehouse' });
    const inCluster = (db, cache) => {
      raiseCache(db, cache);
      return [other, appliedBy(other, readKubernetesYaml(databaseYaml()))];
    };
    const project = shop(inCluster, { settings: { rollout: { maxWorkloads: 2 } } });
    project.write({ 'apps/other/db.yaml': databaseYaml() }).policies(tolerate(MAINTENANCE, ON_DB));
    for (const _ of ['new', 'pending']) {
      const { wave, waiting } = await planOf(project);
      expect(namesOf(wave.inFlight).sort()).toEqual(['cache', 'db']);
      expect(waiting).toMatchObject([{ object: { namespace: 'warehouse' }, waitsFor: 'wave' }]);
      await project.synth();
    }
  });

  it('keeps its place after the sync, until it is ready or has an exception', async () => {
    const other = application('other', { path: 'apps/other' }, { namespace: 'warehouse' });
    const project = shop(
      (db, cache) => raiseCache(db, cache) && [other, appliedBy(other, readKubernetesYaml(databaseYaml()))],
      {
        settings: { rollout: { maxWorkloads: 1 } },
      },
    );
    const inNamespace = (namespace) => ({ match: { ...ON_DB.match, namespaces: [namespace] } });
    project.write({ 'apps/other/db.yaml': databaseYaml() });
    await planOf(
      project.policies({ ...LABEL, ...inNamespace('shop') }, tolerate(MAINTENANCE, inNamespace('warehouse'))),
    );
    await project.synth();

    const state = JSON.parse(project.read('export.json'));
    const [db, cache] = state.items.filter(({ metadata }) => metadata.namespace === 'shop');
    Object.assign(db.metadata.labels, { team: 'data' });
    setImage(cache, 1, 'registry.example.com/agent:1.0');
    const inFlightWith = async (readyReplicas) => {
      Object.assign(cache.status, { readyReplicas });
      return namesOf((await planOf(project.write({ 'export.json': JSON.stringify(state) }))).wave.inFlight);
    };
    expect(await inFlightWith(0)).toEqual(['cache']);
    expect(await inFlightWith(1)).toEqual(['db']);
    const exceptions = [{ policy: 'team', match: { names: ['cache'] }, reason: 'It is being rebuilt.' }];
    commit(project, 'trueup.yaml', /$/, `exceptions: ${JSON.stringify(exceptions)}\n`);
    expect(await inFlightWith(0)).toEqual(['db']);
  });
});

describe('a difference that the sync leaves alone', () => {
  const files = { ...FILES, [DB]: FILES[DB].replace('spec:\n', 'spec:\n  replicas: 1\n') };
  const ignoring = (rule, syncOptions = ['RespectIgnoreDifferences=true']) => ({
    syncPolicy: { syncOptions },
    ignoreDifferences: [{ group: 'apps', kind: 'StatefulSet', ...rule }],
  });
  const autoscaler = (name) => ({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'scaler', namespace: 'shop' },
    spec: { maxReplicas: 9, scaleTargetRef: { kind: 'StatefulSet', name } },
  });
  const scaledBy = (manager) => (db) =>
    scale(db) &&
    ownedByArgo(db, {}, managed(manager, 'Update', { 'f:spec': { 'f:replicas': {} } }, { subresource: 'scale' }));
  const REPLICAS = ['/spec/replicas'];
  const RULE = 'jsonPointers: [/spec/replicas] # marmalade';
  const forAllApps =
    (key, text = RULE, namespace = 'argocd') =>
    (db) =>
      scale(db) && [
        {
          ...configMap('argocd-cm', { [`resource.customizations${key}`]: text }),
          metadata: { name: 'argocd-cm', namespace },
        },
      ];
  const respecting = { spec: { syncPolicy: { syncOptions: ['RespectIgnoreDifferences=true'] } } };
  const inFlux = (name) => ({ isFlux: true, spec: { ignore: [{ paths: REPLICAS, target: { name } }] } });

  it.each([
    ['its autoscaler', (db) => scale(db) && [autoscaler('db')], {}, true],
    ["another workload's autoscaler", (db) => scale(db) && [autoscaler('cache')], {}, false],
    ['an autoscaler that only managedFields show', scaledBy('kube-controller-manager'), {}, true],
    ['kubectl scale', scaledBy('kubectl'), {}, false],
    ['ignoreDifferences', scale, { spec: ignoring({ jsonPointers: REPLICAS }) }, true],
    ['a jq path', scale, { spec: ignoring({ jqPathExpressions: ['.spec.replicas'] }) }, true],
    [
      'ignoreDifferences of another object',
      scale,
      { spec: ignoring({ name: 'cache', jsonPointers: REPLICAS }) },
      false,
    ],
    [
      'ignoreDifferences that a sync does not respect',
      scale,
      { spec: ignoring({ jsonPointers: REPLICAS }, []) },
      false,
    ],
    ['argocd-cm', forAllApps('.ignoreDifferences.apps_StatefulSet'), respecting, true],
    ['argocd-cm, for all kinds', forAllApps('.ignoreDifferences.all'), respecting, true],
    [
      'the older key of argocd-cm',
      forAllApps('', `apps/StatefulSet:\n  ignoreDifferences: |\n    ${RULE}`),
      respecting,
      true,
    ],
    ['argocd-cm, for another kind', forAllApps('.ignoreDifferences.apps_Deployment'), respecting, false],
    ["another Argo CD's argocd-cm", forAllApps('.ignoreDifferences.all', RULE, 'tenant'), respecting, false],
    ['argocd-cm, which a sync does not respect', forAllApps('.ignoreDifferences.all'), {}, false],
    ["Flux's ignore", scale, inFlux('d.*'), true],
    ["Flux's ignore of another object", scale, inFlux('d'), false],
  ])('is a replica count, or holds the edit, under %s', async (_, inCluster, options, isLeftAlone) => {
    const project = shop(inCluster, { files, ...options });
    const plan = await planOf(project);
    expect(JSON.stringify(project.files('snapshots'))).not.toContain('marmalade');
    expect([reasonsOf(plan), plan.syncChanges]).toEqual([isLeftAlone ? {} : { db: 'sync-differs' }, []]);
  });

  it.each([
    [{}, [expect.stringContaining('from 5 members to the 1 in Git')]],
    [{ spec: ignoring({ jsonPointers: REPLICAS }) }, []],
  ])("is noted if it is an autoscaler's count that the sync lowers for a while", async (options, notes) => {
    expect((await planOf(shop((db) => scale(db) && [autoscaler('db')], { files, ...options }))).syncNotes).toEqual(
      notes,
    );
  });

  it('is a default, a respelt amount, an injected sidecar or a mirrored image', async () => {
    const resources = ':16.1\n          resources: { limits: { cpu: 0.5 } }\n          stdin: false\n';
    const project = shop(
      (db) => {
        const { containers } = podSpecOf(db);
        Object.assign(containers[0], {
          resources: { limits: { cpu: '500m' } },
          stdin: undefined,
          imagePullPolicy: 'Always',
        });
        setImage(db, 1, 'mirror.example.com/agent:1.0');
        containers.unshift({ name: 'mesh', image: 'mesh:1' });
      },
      { files: { ...FILES, [DB]: FILES[DB].replace(':16.1\n', resources) } },
    );
    expect(await planOf(project)).toMatchObject({
      changes: [{ restarts: 0 }],
      held: [],
      syncChanges: [],
      syncNotes: [],
    });
  });

  it.each([
    ['a webhook', [], [MAINTENANCE, SPOT]],
    ['a person', [managed('kubectl-edit', 'Update', podField('tolerations'))], [MAINTENANCE]],
  ])('is a toleration only if a webhook has added it, and here that was %s', async (_, others, to) => {
    const project = shop(
      (db) => Object.assign(podSpecOf(db), { tolerations: [SPOT] }) && ownedByArgo(db, {}, ...others),
    );
    expect((await planOf(project.policies(tolerate(MAINTENANCE, ON_DB)))).changes).toMatchObject([
      { fields: [{ from: [SPOT], to }] },
    ]);
  });

  it.each([
    { jsonPointers: ['/spec/template/spec/containers/1/image'] },
    { jqPathExpressions: ['.spec.template.spec.containers[]? | select(.name == "agent") | .image'] },
  ])('cannot be corrected in Git, under %j', async (rule) => {
    const project = shop(undefined, { spec: ignoring(rule) }).policies(
      agent('2.0', ON_DB),
      agent('16.4', { name: 'db', container: 'db', ...ON_DB }),
    );
    expect(await planOf(project)).toMatchObject({
      held: [{ reason: 'ignored', policy: 'agent' }],
      changes: [{ fields: [{ policy: 'db' }] }],
    });
  });

  it.each([
    ['0.5', '500m', true],
    ['1024Mi', '1Gi', true],
    ['16.1', '16.10', false],
    ['exit\n', 'exit', true],
  ])('is %s for %s in a custom resource: %s', (value, stored, isSame) => {
    expect(mayBeStoredAs(value, stored)).toBe(isSame);
  });

  it.each(['.spec | del(.replicas)', '.spec.containers[] | select(.name != "db")', '.'])(
    'is not guessed from %s',
    (jq) => {
      expect(patternOfJq(jq)).toBeUndefined();
    },
  );
});

describe("a build that is not the controller's", () => {
  const other = (db) => setImage(db, 1, 'registry.example.com/agent:1.5');

  it('holds an edit of the field that differs, unless a commit or a person explains that', async () => {
    const reasons = async (project) => reasonsOf(await planOf(project.policies(agent('2.0', ON_DB))));
    expect(await reasons(shop(other))).toEqual({ db: 'not-rendered' });
    expect(await reasons(commit(shop(other), DB, 'agent:1.0', 'agent:1.6'))).toEqual({});
    const image = {
      'f:spec': { 'f:template': { 'f:spec': { 'f:containers': { 'k:{"name":"agent"}': { 'f:image': {} } } } } },
    };
    expect(
      await reasons(shop((db) => other(db) && ownedByArgo(db, {}, managed('kubectl-set', 'Update', image)))),
    ).toEqual({});
  });

  it.each([
    [false, { db: 'not-rendered' }],
    [true, {}],
  ])(
    'holds all edits if it lacks a workload, unless that only awaits pruning: %s',
    async (requiresPruning, reasons) => {
      const project = shop((_db, _cache, app) => {
        app.status.resources = [
          { group: 'apps', kind: 'StatefulSet', namespace: 'shop', name: 'extra', requiresPruning },
        ];
        return appliedBy(app, readKubernetesYaml(databaseYaml('extra')));
      });
      expect(reasonsOf(await planOf(project))).toEqual(reasons);
    },
  );
});

it.each([
  ['Argo CD', false, { db: 'not-rendered' }],
  ['Flux', true, {}],
])('a file that tells Argo CD to pass over it is built as %s does', async (_, isFlux, reasons) => {
  const files = { ...FILES, [DB]: `# +argocd:skip-file-rendering\n${FILES[DB]}` };
  expect(reasonsOf(await planOf(shop(undefined, { files, isFlux })))).toEqual(reasons);
});

describe('the plan', () => {
  it('names the automated apps of this repository that are out of sync', async () => {
    const app = (name, status, syncPolicy, source) => {
      const one = application(name, { path: name, ...source }, { status: { sync: { status, revision: name } } });
      return { ...one, spec: { ...one.spec, syncPolicy } };
    };
    const project = shop(() => [
      app('drifting', 'OutOfSync', { automated: {} }),
      app('settled', 'Synced', { automated: {} }),
      app('manual', 'OutOfSync', {}),
      app('paused', 'OutOfSync', { automated: { enabled: false } }),
      app('foreign', 'OutOfSync', { automated: {} }, { repoURL: 'https://git.example.com/other.git' }),
    ]);
    expect((await planOf(project)).syncNotes).toEqual([expect.stringMatching(/out of sync: drifting\.$/)]);
  });

  it('says once what an older snapshot cannot tell', async () => {
    const project = shop(raiseCache).policies({ ...LABEL, match: { kinds: ['StatefulSet'] } });
    await planOf(project);
    commit(project, 'snapshots/prod/snapshot.json', '"version": 3', '"version": 2');
    expect(await project.plan()).toMatchObject({
      syncChanges: [{}],
      syncNotes: [expect.stringContaining('older trueup')],
    });
  });
});

describe('the pods that a sync restarts', () => {
  const classes = () => [
    resource('scheduling.k8s.io/v1', 'PriorityClass', 'database', { value: 1 }, { namespace: '' }),
  ];
  const withClass = (project, file, name) =>
    commit(project, file, '      containers:', `      priorityClassName: ${name}\n      containers:`);

  it.each([
    ['database', []],
    [
      'databse',
      [{ reason: 'not-admitted', message: expect.stringContaining('It makes StatefulSet/shop/cache restart.') }],
    ],
  ])("are rehearsed with someone's unsynced commit of the class %s", async (name, held) => {
    expect((await planOf(withClass(shop(classes), CACHE, name))).held).toMatchObject(held);
  });

  it('find a ConfigMap that the same sync makes, and miss one that nothing makes', async () => {
    const project = shop(() => [configMap('other', {}, { namespace: 'shop' })]).policies({ ...tolerate(), ...ON_DB });
    commit(project, DB, 'env: [', 'envFrom: [{ configMapRef: { name: settings } }]\n          env: [');
    expect(reasonsOf(await planOf(project))).toEqual({ db: 'not-admitted' });
    project.write({
      'apps/shop/settings.yaml': { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } },
    });
    expect(await planOf(project)).toMatchObject({ held: [], changes: [{ object: { name: 'db' } }] });
  });
});
