import { beforeAll, describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { exampleUnder } from '../../support/docs.ts';
import {
  AGENT_IMAGE,
  agent,
  agentImageOf,
  DEDICATED,
  MAINTENANCE,
  namesOf,
  podSpecOf,
  reasonsOf,
  retain,
  SPOT,
  tolerate,
} from '../../support/policies.ts';
import { edited } from '../../support/sync.ts';
import {
  changedFields,
  eventually,
  isFlux,
  provision,
  runPods,
  statefulSetManifest,
  useLab,
  volumeManifest,
  workloadManifests,
} from './lab/index.ts';

const lab = useLab();
const { cluster, controller } = lab;

const KINDS = 'statefulsets,deployments,daemonsets,cronjobs,databases';
const EVERY_WORKLOAD = { match: { kinds: ['StatefulSet', 'Deployment', 'DaemonSet', 'CronJob'] } };
const WORKLOADS = 'trueup.prod.workloads';
const OBJECTS = 'trueup.prod.objects';
/** Flux tries a manifest again after it has been applied, and then meets the guard. */
const onFlux = (...apps) => (isFlux ? apps : []);
/** Flux would have to repeat a CronJob's schedule. */
const WITH_CRON_JOBS = { takeOver: [{ kinds: ['CronJob'] }] };
const setImage = (workload, image, namespace) =>
  cluster.kubectl(['set', 'image', workload, image, `--namespace=${namespace}`]);
const resource = (namespace, spec) => ({
  apiVersion: 'example.com/v1',
  kind: 'Database',
  metadata: { name: 'db', namespace },
  spec,
});
const backups = (namespace) => ({
  'policies/backups.ts': `export default { name: 'backups', match: { kinds: ['Database.example.com'], namespaces: ['${namespace}'] }, correct({ spec }) { spec.backups = 'daily'; } };`,
});

/** Remembers some objects, and gives a function that tells how they have changed since. */
function watch(namespace, kinds = KINDS) {
  const before = cluster.list(kinds, namespace);
  const isRolloutCount = ([path]) => /deployment.kubernetes.io\/revision|deprecated.daemonset/.test(path);
  return () =>
    cluster
      .list(kinds, namespace)
      .flatMap((after, i) => Object.entries(changedFields(before[i], after)).filter((field) => !isRolloutCount(field)));
}

beforeAll(() => cluster.defineKinds(['Database.example.com/v1']));

describe('after the sync', () => {
  it('a hand change to any kind of workload, or to a resource, outlives every commit', async () => {
    const project = (await lab.project('hand')).settings(WITH_CRON_JOBS);
    cluster.create(workloadManifests('hand'), resource('hand', { instances: 1 }));
    await project.write(backups('hand')).policies(agent('2.0', EVERY_WORKLOAD)).deliver('--live');
    for (const kind of ['statefulset', 'deployment', 'daemonset', 'cronjob'])
      setImage(`${kind}/db`, 'agent=registry.example.com/agent:3.0', 'hand');
    cluster.patch('database', 'db', 'hand', { spec: { backups: 'hourly' } });
    const changes = watch('hand');

    await project.write({ 'README.md': 'Unrelated.' }).merge({ failing: onFlux(WORKLOADS, OBJECTS) });
    expect(changes()).toEqual([]);
    const { stdout } = await project.trueup('verify');
    expect(stdout.match(/has been changed since it was corrected/g), stdout).toHaveLength(5);
    expect((await project.plan('--live')).held.map(({ reason }) => reason)).toEqual(Array(4).fill('downgrade'));
    await project.write({ 'policies/backups.ts': null }).deliver('--live');
    expect(changes()).toEqual([]);
    await project.succeed('synth', '--check', '--live');
  });

  it('a later kubectl apply outlives every commit', async () => {
    const project = await lab.project('later');
    cluster.create(statefulSetManifest('db', 'later'), resource('later', { instances: 1 }));
    await project.write(backups('later')).policies(agent()).deliver('--live');
    const manifest = statefulSetManifest('db', 'later', { image: 'postgres:17' });
    Object.assign(podSpecOf(manifest).containers[0], {
      env: [{ name: 'MODE', value: 'fast' }],
      resources: { limits: { memory: '1Gi' } },
    });
    for (const object of [manifest, resource('later', { instances: 5 })]) cluster.apply(object);
    const changes = watch('later');

    await project.write({ 'README.md': 'Unrelated.' }).merge({ failing: onFlux(WORKLOADS) });
    expect(changes()).toEqual([]);
    // Only Argo CD would drop what kubectl has applied, so only there the object is held.
    await project.policies(agent(), tolerate()).deliver('--live');
    expect(changes().map(([path]) => path)).toEqual(onFlux(AGENT_IMAGE, 'spec.template.spec.tolerations'));
  });

  it('an adopted workload keeps a hand upgrade, although its sync is tried', async () => {
    const project = await lab.project('adopted');
    cluster.apply(statefulSetManifest('db', 'adopted', { replicas: 2 }));
    await project
      .settings({ takeOver: [{}] })
      .policies(agent())
      .deliver('--live');
    setImage('statefulset/db', 'db=postgres:17', 'adopted');
    const changes = watch('adopted');

    await project.write({ 'README.md': 'Unrelated.' }).merge({ failing: isFlux ? [] : ['trueup.prod.adopted'] });
    await project.deliver('--live');
    expect(changes()).toEqual([]);
  });

  it.each([
    ['set back', (namespace) => setImage('statefulset/db', 'agent=registry.example.com/agent:1.0', namespace), isFlux],
    [
      'replaced',
      (namespace) => cluster.kubectl(['replace', '--filename=-'], statefulSetManifest('db', namespace)),
      true,
    ],
  ])('a correction that is %s comes back only with a new synthesis', async (how, undo, isTried) => {
    const namespace = how.replace(' ', '-');
    const project = await lab.project(namespace);
    cluster.create(statefulSetManifest('db', namespace, { replicas: 2 }));
    await project.policies(agent()).deliver('--live');
    undo(namespace);
    const changes = watch(namespace);

    await project.write({ 'README.md': 'Unrelated.' }).merge({ failing: isTried ? [WORKLOADS] : [] });
    expect(changes()).toEqual([]);
    expect((await project.plan('--live')).changes).toMatchObject([{ status: 'undone' }]);
    await project.deliver('--live');
    expect(changes()).toEqual([[AGENT_IMAGE, 'registry.example.com/agent:2.0']]);
  });

  const team = { name: 'team', rule: 'fields', set: { 'metadata.labels.team': 'data' } };
  it.each([
    ['the only one', 'only', [[agent(), team]], '--live'],
    ['the second', 'second', [[agent()], [agent('3.0')]], '--live'],
    ['one that was written before the first had arrived', 'stale', [[agent()], [agent('3.0')]]],
    ['one that a label has followed', 'followed', [[agent()], [agent(), team]], '--live'],
  ])('kubectl rollout undo of a correction, %s, stays and is told as undone', async (_, name, rounds, ...flags) => {
    const namespace = `rollout-${name}`;
    const project = await lab.project(namespace);
    const rolled = () =>
      eventually(() => {
        const { metadata, status } = cluster.get('deployment', 'db', namespace);
        expect(status.observedGeneration).toBe(metadata.generation);
      });
    cluster.create(workloadManifests(namespace)[1]);
    await rolled();
    await project.policies(agent(), team).succeed('snapshot');
    for (const policies of rounds) {
      await project.policies(...policies).deliver(...flags);
      await rolled();
    }
    cluster.kubectl(['rollout', 'undo', 'deployment/db', `--namespace=${namespace}`]);
    await rolled();
    const changes = watch(namespace);

    await project.write({ 'README.md': 'Unrelated.' }).merge({ failing: [WORKLOADS] });
    expect(changes()).toEqual([]);
    await project.succeed('snapshot');
    expect(await project.plan()).toMatchObject({ changes: [{ status: 'undone' }], held: [] });
    await project.synth();
    await project.succeed('verify');
    await project.merge();
    expect(changes()).toEqual([[AGENT_IMAGE, `registry.example.com/agent:${rounds.at(-1)[0].tag}`]]);
  });

  it('a revert that is pushed directly is refused', async () => {
    const project = await lab.project('revert');
    cluster.create(statefulSetManifest('db', 'revert', { podSpec: { tolerations: [DEDICATED] } }));
    await project.policies(agent()).deliver('--live');
    await project.policies(agent(), tolerate()).deliver('--live');
    const changes = watch('revert');

    project.git('revert', '--no-edit', 'HEAD');
    await project.merge({ failing: [WORKLOADS] });
    await project.deliver('--live');
    expect(changes()).toEqual([]);
  });

  it.each([...(isFlux ? [] : [['client-side', []]]), ['server-side', ['ServerSideApply=true']]])(
    'another app may take the object over by a %s apply, and keeps it',
    async (namespace, syncOptions) => {
      const project = await lab.project(namespace);
      cluster.create(statefulSetManifest('db', namespace));
      await project.policies(agent()).deliver('--live');
      const upgradeTo = async (image) => {
        await project
          .write({ 'apps/taker/db.yaml': statefulSetManifest('db', namespace, { image }) })
          .merge({ unsynced: [WORKLOADS, 'taker'] });
        await eventually(() =>
          expect(podSpecOf(cluster.get('statefulset', 'db', namespace)).containers[0].image).toBe(image),
        );
      };
      project.write({ 'apps/taker/db.yaml': statefulSetManifest('db', namespace) }).commit();
      controller.deploy(project, 'taker', namespace, { syncPolicy: { automated: {}, syncOptions } });
      await upgradeTo('postgres:17');
      await upgradeTo('postgres:18');
      await controller.settle(project, { failing: [WORKLOADS], unsynced: ['taker'] });
      expect(agentImageOf(cluster.get('statefulset', 'db', namespace))).toBe('registry.example.com/agent:1.0');
    },
  );
});

describe('between the snapshot and the merge', () => {
  it('a change to any kind of workload is refused, and the next run repairs it', async () => {
    const project = (await lab.project('between')).settings(WITH_CRON_JOBS);
    cluster.create(
      workloadManifests('between'),
      statefulSetManifest('neighbour', 'between'),
      resource('between', { instances: 1 }),
    );
    await project.write(backups('between')).policies(tolerate(MAINTENANCE, EVERY_WORKLOAD)).synth('--live');
    const tolerating = { spec: { template: { spec: { tolerations: [SPOT] } } } };
    for (const kind of ['statefulset', 'deployment', 'daemonset']) cluster.patch(kind, 'db', 'between', tolerating);
    cluster.patch('cronjob', 'db', 'between', { spec: { jobTemplate: tolerating } });
    cluster.apply(resource('between', { instances: 5 }));
    const changes = watch('between');

    expect((await project.trueup('verify')).stdout).toContain('5 failures');
    await project.merge({ failing: [WORKLOADS, OBJECTS] });
    // Under Flux the neighbour waits, since it is in the same folder.
    expect(changes()).toEqual(isFlux ? [] : [['spec.template.spec.tolerations', [MAINTENANCE]]]);
    const statuses = (await project.plan('--live')).changes.map(({ status }) => status);
    expect(statuses).toEqual([...Array(4).fill('refused'), ...onFlux('refused', 'pending')]);
    await project.deliver('--live');
    expect(changes().map(([, tolerations]) => tolerations)).toEqual([
      [MAINTENANCE, SPOT],
      [MAINTENANCE],
      ...Array(3).fill([MAINTENANCE, SPOT]),
      ...onFlux('daily'),
    ]);
  });

  it.skipIf(isFlux)(
    'a kubectl apply that also scales is not stripped by an adoption, and an untouched ConfigMap is adopted',
    async () => {
      const project = await lab.project('stripping');
      const withEnv = (options) =>
        edited(statefulSetManifest('db', 'stripping', options), (copy) =>
          Object.assign(podSpecOf(copy).containers[0], { env: [{ name: 'MODE', value: 'fast' }] }),
        );
      const metadata = { name: 'db', namespace: 'stripping', annotations: { note: 'Some text.' } };
      const service = (...ports) => ({
        apiVersion: 'v1',
        kind: 'Service',
        metadata,
        spec: { ports: ports.map((port) => ({ name: `port-${port}`, port })) },
      });
      for (const object of [
        withEnv(),
        service(1),
        { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { size: '1' } },
      ])
        cluster.apply(object);
      const label = {
        name: 'label',
        rule: 'fields',
        match: { kinds: ['Service', 'ConfigMap'], names: ['db'] },
        set: { 'metadata.labels.team': 'data' },
      };
      await project
        .settings({ takeOver: [{}] })
        .policies(agent(), label)
        .synth('--live');
      cluster.apply(
        withEnv({ replicas: 3, spec: { minReadySeconds: 30, updateStrategy: { rollingUpdate: { partition: 3 } } } }),
      );
      cluster.apply(service(1, 2));
      const changes = watch('stripping', 'statefulsets,services,configmaps');

      await project.merge({ failing: ['trueup.prod.adopted', 'trueup.prod.objects'] });
      expect(changes()).toEqual([['metadata.labels.team', 'data']]);
      await project.deliver('--live');
      expect(changes().map(([path]) => path)).toEqual([AGENT_IMAGE, 'metadata.labels.team', 'metadata.labels.team']);
    },
  );

  it('a change to a planned text of several lines is seen, although it is as long as before', async () => {
    const project = await lab.project('lines');
    const annotated = (keep) => ({ metadata: { annotations: { backups: `path: C:\\née\nkeep: ${keep}\n` } } });
    cluster.create(['kept', 'changed'].map((name) => statefulSetManifest(name, 'lines')));
    for (const name of ['kept', 'changed']) cluster.patch('statefulset', name, 'lines', annotated(10));
    // The guard is told an old text only if the manifest has it anyway.
    const set = {
      'metadata.annotations.backups': 'keep: 14',
      'metadata.annotations.earlier': annotated(10).metadata.annotations.backups,
    };
    await project.policies({ name: 'keep', rule: 'fields', set }).synth('--live');
    cluster.patch('statefulset', 'changed', 'lines', annotated(90));
    expect((await project.trueup('verify')).stdout).toContain('1 failure');
    await project.merge({ failing: [WORKLOADS] });
    await eventually(() =>
      expect(cluster.list('statefulsets', 'lines').map(({ metadata }) => metadata.annotations.backups)).toEqual([
        annotated(90).metadata.annotations.backups,
        isFlux ? annotated(10).metadata.annotations.backups : 'keep: 14',
      ]),
    );
  });

  it('a change to the planned field fails verify', async () => {
    const project = await lab.project('planned');
    cluster.create(statefulSetManifest('db', 'planned'));
    await project.policies(agent()).synth('--live');
    setImage('statefulset/db', 'agent=registry.example.com/agent:1.5', 'planned');
    expect(await project.trueup('verify')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`${AGENT_IMAGE} has changed since the correction was reviewed`),
    });
  });

  it('a scale and a change of status hold nothing up', async () => {
    const project = await lab.project('scaled');
    cluster.create(workloadManifests('scaled').slice(0, 2));
    await eventually(() =>
      expect(cluster.list(KINDS, 'scaled').map(({ status }) => status.observedGeneration)).toEqual([1, 1]),
    );
    await project.policies(agent()).synth('--live');
    for (const replicas of [3, 1])
      cluster.kubectl(['scale', 'statefulset/db', `--replicas=${replicas}`, '--namespace=scaled']);
    cluster.patch('deployment', 'db', 'scaled', { spec: { replicas: 2 } });
    await runPods(cluster, 'scaled');
    await project.merge();
    expect(cluster.list(KINDS, 'scaled').map(agentImageOf)).toEqual(Array(2).fill('registry.example.com/agent:2.0'));
  });

  it.each([
    ['statefulset', 0, { updateStrategy: { type: 'OnDelete' } }, { updateStrategy: { type: 'RollingUpdate' } }],
    ['deployment', 1, { paused: true }, { paused: false }],
  ])('a %s that was scaled, and would now restart at once, is refused', async (kind, index, calm, eager) => {
    const namespace = `eager-${kind}`;
    const project = await lab.project(namespace);
    const observed = () =>
      eventually(() => {
        const { metadata, status } = cluster.get(kind, 'db', namespace);
        expect(status.observedGeneration).toBe(metadata.generation);
      });
    cluster.create(workloadManifests(namespace)[index]);
    await observed();
    cluster.kubectl(['scale', `${kind}/db`, '--replicas=2', `--namespace=${namespace}`]);
    cluster.patch(
      kind,
      'db',
      namespace,
      Object.entries(calm).map(([key, value]) => ({ op: 'add', path: `/spec/${key}`, value })),
    );
    await observed();
    await project.policies(agent()).synth('--live');
    cluster.patch(kind, 'db', namespace, { spec: eager });
    const changes = watch(namespace);

    await project.merge({ failing: [WORKLOADS] });
    expect(changes()).toEqual([]);
    expect((await project.plan('--live')).changes).toMatchObject([{ status: 'refused', restarts: 2 }]);
  });

  it('a resource that is scaled and changed at once is refused', async () => {
    const project = await lab.project('both');
    cluster.create(resource('both', { replicas: 1 }));
    await project.write(backups('both')).synth('--live');
    cluster.patch('database', 'db', 'both', { spec: { replicas: 2, version: '17' } });
    await project.merge({ failing: [OBJECTS] });
    expect(cluster.get('database', 'db', 'both').spec).toEqual({ replicas: 2, version: '17' });
  });

  it.each([
    ['status', { status: { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } } }, ['--subresource=status'], 'data'],
    ['spec', { spec: { selector: { app: 'other' } } }, [], undefined],
  ])("a change to a Service's %s holds it up only if that is its spec", async (part, patch, flags, team) => {
    const namespace = `service-${part}`;
    const project = await lab.project(namespace);
    const spec = { type: 'LoadBalancer', selector: { app: 'db' }, ports: [{ port: 5432 }] };
    cluster.create({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'db', namespace }, spec });
    const label = {
      name: 'team',
      rule: 'fields',
      match: { kinds: ['Service'] },
      set: { 'metadata.labels.team': 'data' },
    };
    await project.policies(label).succeed('snapshot');
    await project.synth();
    await project.succeed('synth', '--check', '--live');
    cluster.patch('service', 'db', namespace, patch, ...flags);
    await project.merge({ failing: team ? [] : [OBJECTS] });
    expect(cluster.get('service', 'db', namespace).metadata.labels?.team).toBe(team);
  });
});

describe('a volume', () => {
  it('is retained again after someone sets Delete, and after a restore', async () => {
    const project = await lab.project('healing');
    cluster.create(statefulSetManifest('db', 'healing'));
    await provision(cluster, 'healing', 1);
    await project.policies(retain(), agent()).deliver('--live');
    const { metadata, spec } = cluster.list('pv').find((volume) => volume.spec.claimRef?.namespace === 'healing');
    const isRetained = () => expect(cluster.get('pv', metadata.name).spec.persistentVolumeReclaimPolicy).toBe('Retain');

    cluster.patch('pv', metadata.name, 'default', { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
    // Flux heals at its interval, and Argo CD at once.
    if (isFlux) await project.merge();
    await eventually(isRetained);
    cluster.kubectl(['delete', 'pv', metadata.name, '--wait=false']);
    cluster.patch('pv', metadata.name, 'default', { metadata: { finalizers: null } });
    cluster.create({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: metadata.name },
      spec: { ...spec, persistentVolumeReclaimPolicy: 'Delete' },
    });
    await project.merge();
    isRetained();
  });

  it('and a StatefulSet that Argo CD would replace are held, and left alone', async () => {
    const project = await lab.project('forced');
    const annotations = { 'argocd.argoproj.io/sync-options': 'Force=true,Replace=true' };
    const objects = [statefulSetManifest('db', 'forced', { replicas: 0 }), volumeManifest('forced-disk', 'forced')];
    cluster.create(objects.map((object) => ({ ...object, metadata: { ...object.metadata, annotations } })));
    project.policies(agent(), retain({ match: { kinds: ['PersistentVolume'] } }));
    expect(reasonsOf(await project.plan('--live'))).toEqual({ db: 'force-replace', 'forced-disk': 'force-replace' });
  });
});

describe('fields that others manage', () => {
  it('are told by managedFields, in a snapshot too', async () => {
    const project = await lab.project('managed');
    const serverSide = (manager, object) =>
      cluster.kubectl(['apply', '--server-side', `--field-manager=${manager}`, '--filename=-'], object);
    serverSide('argocd-controller', statefulSetManifest('central', 'managed'));
    serverSide('postgres-operator', statefulSetManifest('operated', 'managed'));
    cluster.apply(statefulSetManifest('stripped', 'managed'));
    cluster.kubectl([
      'annotate',
      'statefulset/stripped',
      'kubectl.kubernetes.io/last-applied-configuration-',
      '--namespace=managed',
    ]);
    cluster.create(statefulSetManifest('scaled', 'managed'));
    cluster.patch('statefulset', 'scaled', 'managed', { spec: { replicas: 0 } }, '--field-manager=scaling-operator');

    await project.policies(agent()).succeed('snapshot');
    const plan = await project.plan();
    const ofKubectl = isFlux ? {} : { stripped: 'kubectl-applied' };
    expect(reasonsOf(plan)).toEqual({ central: 'other-app', operated: 'operator-owned', ...ofKubectl });
    expect(plan).toEqual(await project.plan('--live'));
    expect(namesOf(plan.changes)).toEqual(['scaled', ...onFlux('stripped')]);
  });

  it('include a repeated env name, which holds that workload and not its neighbour', async () => {
    const project = await lab.project('repeated');
    const twice = statefulSetManifest('twice', 'repeated');
    podSpecOf(twice).containers[0].env = ['a', 'b'].map((value) => ({ name: 'MODE', value }));
    cluster.create(twice, statefulSetManifest('once', 'repeated'));
    await project.policies(agent()).deliver('--live');
    expect(reasonsOf(await project.plan('--live'))).toEqual({ twice: 'invalid' });
    expect(agentImageOf(cluster.get('statefulset', 'once', 'repeated'))).toBe('registry.example.com/agent:2.0');
  });
});

describe.skipIf(isFlux)('an AppProject', () => {
  const [documented] = readKubernetesYaml(exampleUnder('docs/controllers.md', 'The AppProject'));
  const projectNamed = (name, project, clusterResourceWhitelist = documented.spec.clusterResourceWhitelist) => {
    cluster.create({
      ...documented,
      metadata: { ...documented.metadata, name },
      spec: { ...documented.spec, sourceRepos: [project.repoURL], clusterResourceWhitelist },
    });
    return project.settings({ gitops: { project: name } });
  };

  it('as the docs give it works', async () => {
    const project = projectNamed('documented', await lab.project('documented'));
    cluster.create(statefulSetManifest('db', 'documented'));
    await provision(cluster, 'documented', 1);
    await project.policies(agent(), retain()).deliver('--live');
    expect((await project.plan('--live')).changes).toEqual([]);
  });

  it('that refuses the guard lets a Retain through, and no workload until guard is false', async () => {
    cluster.kubectl([
      'delete',
      '--ignore-not-found',
      'validatingadmissionpolicy/trueup',
      'validatingadmissionpolicybinding/trueup',
      'crd/gates.trueup.internal',
    ]);
    const allowed = documented.spec.clusterResourceWhitelist.filter(({ group }) => group === '');
    const project = projectNamed('strict', await lab.project('strict'), allowed);
    cluster.create(statefulSetManifest('db', 'strict'));
    await provision(cluster, 'strict', 1);
    await project.policies(agent(), retain()).synth('--live');
    await project.merge({ failing: [WORKLOADS], unsynced: ['trueup.prod.guard'] });
    await eventually(async () =>
      expect(await project.plan('--live')).toMatchObject({
        changes: [{ object: { kind: 'StatefulSet' }, status: 'pending' }],
        // The project refuses each of the guard's kinds, and Argo CD may name any of them first.
        steps: [expect.stringMatching(/guard cannot be installed.+not permitted in project strict.+guard: false/)],
      }),
    );
    expect((await project.trueup('verify')).stdout).toContain('guard: it cannot be installed');

    await project.settings({ gitops: { project: 'strict', guard: false } }).deliver('--live');
    expect(await project.plan('--live')).toMatchObject({ changes: [], steps: [] });
  });
});

it("never applies one cluster's output to a namesake in another, even without the guard", async () => {
  const project = await lab.project('namesake');
  cluster.create(statefulSetManifest('db', 'namesake'));
  const live = cluster.get('statefulset', 'db', 'namesake');
  const inStaging = { ...live, metadata: { ...live.metadata, uid: '00000000-0000-0000-0000-000000000000' } };
  await project
    .settings({ gitops: { guard: false } })
    .state(inStaging)
    .policies(agent())
    .synth();
  await project.merge({ failing: [WORKLOADS] });
  expect(cluster.get('statefulset', 'db', 'namesake').spec).toEqual(live.spec);
});
