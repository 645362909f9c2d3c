import { chmodSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { configMap, database, pod, resource } from '../../../src/engine/testing/index.js';
import { kubeblocks, mounting } from '../../support/operators.ts';
import { agent, CONTAINERS, namesOf, retain, tolerate } from '../../support/policies.ts';
import { listOf, newProject } from '../../support/project.ts';
import { edited } from '../../support/sync.ts';

const db = database('db', { replicas: 1, containers: CONTAINERS });
const snapshot = (project, ...objects) =>
  project.write({ 'raw.json': listOf(objects) }).succeed('snapshot', '--state', 'raw.json', '--cluster', 'prod');

describe('a snapshot', () => {
  it('holds no credential, and gives what its export gives, digests included', async () => {
    const podSpec = mounting('settings');
    podSpec.containers[0].envFrom = [{ secretRef: { name: 'login' } }];
    const state = [
      database('app', { podSpec }),
      configMap('settings', { 'db.conf': 'password = hunter2' }),
      resource('v1', 'Secret', 'login', { data: { colour: btoa('hunter2') } }),
      Object.values(kubeblocks({ data: { password: 'hunter2' } })),
    ];
    const project = newProject().policies(
      { name: 'config', rule: 'configRollout', secrets: true, match: { names: ['app'] } },
      { name: 'kb', rule: 'kubeblocksConfigRollout' },
    );
    project.env.TRUEUP_HASH_KEY = 'key';
    await snapshot(project, state);
    await project.synth('--state', 'raw.json', '--cluster', 'prod');
    expect(Object.keys(project.manifests())).toHaveLength(2);

    delete project.env.TRUEUP_HASH_KEY;
    await project.succeed('synth', '--check');
    expect(JSON.stringify([project.files('snapshots'), project.files()])).not.toMatch(
      new RegExp(`hunter2|${btoa('hunter2')}`),
    );
  });

  it('is the same whatever the order and the churn, and drops the files of what is gone', async () => {
    const project = newProject().policies(agent(), tolerate());
    await snapshot(project, db, pod('bare', { namespace: 'other' }));
    await snapshot(project, db);
    const first = project.files('snapshots');
    expect(Object.keys(first)).toEqual([
      'prod/_cluster/sketches.snapshot.json',
      'prod/default/sketches.snapshot.json',
      'prod/default/statefulset.snapshot.json',
      'prod/snapshot.json',
    ]);
    await snapshot(
      project,
      db
        .toReversed()
        .map((object) =>
          edited(object, ({ metadata }) => Object.assign(metadata, { resourceVersion: '99', managedFields: [{}] })),
        ),
    );
    expect(project.files('snapshots')).toEqual(first);
  });

  it('keeps of another app its locations, and of inline values only that it has some', async () => {
    const project = newProject().policies(agent());
    const spec = { releaseName: 'shop', values: { colour: 'hunter2' } };
    await snapshot(project, db, resource('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'shop', { spec }));
    const saved = JSON.parse(project.read('snapshots/prod/default/helmrelease.helm.toolkit.fluxcd.io.snapshot.json'));
    expect(saved.items[0].spec).toEqual({ releaseName: 'shop', values: true });
  });

  it.each([
    ['an app, whose hydrator has an empty status', {}, 'abc'],
    ['no hydrated app', { lastSuccessfulOperation: { drySHA: 'def' } }, undefined],
  ])('keeps the synced commit of %s', async (_, sourceHydrator, revision) => {
    const project = newProject().policies(agent());
    const status = { sourceHydrator, history: [{ revision: 'abc', deployedAt: '2026-01-05T09:00:00Z' }] };
    await snapshot(project, db, resource('argoproj.io/v1alpha1', 'Application', 'shop', { status }));
    const saved = JSON.parse(project.read('snapshots/prod/default/application.argoproj.io.snapshot.json'));
    expect(saved.items[0].status.history[0].revision).toBe(revision);
  });

  it('tells none from not exported, by kind and by namespace', async () => {
    const project = newProject().policies(agent('2.0', { match: { namespaces: ['shop'] } }));
    await snapshot(project, db);
    expect((await project.plan()).notEvaluated).toEqual([]);
    expect((await project.policies(agent(), retain()).plan()).notEvaluated).toEqual([
      { policy: 'agent', policies: ['agent'], message: 'the state has the StatefulSets of only shop' },
      {
        policy: 'retain',
        policies: ['retain'],
        message: 'the state has no PersistentVolumeClaims or PersistentVolumes',
      },
    ]);
  });

  it.each([
    [
      'a lost file',
      { 'snapshots/prod/default/statefulset.snapshot.json': null },
      /statefulset.snapshot.json: belongs to the snapshot but was not found/,
    ],
    ['an emptied file', { 'snapshots/prod/default/statefulset.snapshot.json': '' }, /snapshot.json: is empty/],
    ['a newer format', { 'snapshots/prod/snapshot.json': { format: 'trueup/snapshot', version: 4 } }, /newer trueup/],
    ['a raw export beside it', { 'snapshots/prod.json': listOf(db) }, /are each a state of cluster prod/],
  ])('is refused with %s', async (_, files, message) => {
    const project = newProject().policies(tolerate());
    await snapshot(project, db);
    expect(await project.write(files).trueup('synth')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  });

  it('does not replace exports that someone has put in its folder', async () => {
    const project = newProject({ 'snapshots/prod/mine.json': listOf(db), 'raw.json': listOf(db) });
    expect((await project.trueup('snapshot', '--state', 'raw.json', '--cluster', 'prod')).stderr).toContain(
      'mine.json: would be read as part of the snapshot',
    );
    expect(Object.keys(project.files('snapshots'))).toEqual(['prod/mine.json']);
  });
});

describe('a fleet', () => {
  const fleet = () =>
    newProject({
      'snapshots/prod.json': listOf(db),
      'snapshots/staging/all.yaml': listOf(db),
      'trueup.yaml': {
        gitops: { repoURL: 'https://git.example.com/platform.git' },
        clusters: { staging: { gitops: { controller: 'flux' } } },
      },
    }).policies(retain(), agent('2.0', { match: { clusters: ['staging'] } }));

  it('takes policies and settings by cluster', async () => {
    const project = fleet();
    expect((await project.synth()).stderr).toBe('');
    expect([project.manifest('db', 'prod'), project.manifest('db', 'staging')]).toEqual([undefined, expect.anything()]);
    expect(
      ['prod', 'staging'].map((name) => /^kind: (.*)/m.exec(project.read(`manifests/${name}/root.yaml`))[1]),
    ).toEqual(['Application', 'Kustomization']);
  });

  it.each([
    ['--cluster picks one', {}, ['--cluster', 'prod'], 0],
    ['another fails', { 'snapshots/staging/all.yaml': '{"items": [' }, [], 2],
  ])("leaves a cluster's output alone when %s", async (_, files, flags, code) => {
    const project = fleet();
    await project.synth();
    const staging = project.files('manifests/staging');
    expect(
      (
        await project
          .write(files)
          .policies(agent('3.0'))
          .trueup('synth', ...flags)
      ).code,
    ).toBe(code);
    expect(project.files('manifests/staging')).toEqual(staging);
    expect(namesOf((await project.plan('--cluster', 'prod')).changes)).toEqual(['db']);
    expect(project.manifest('db').spec.template.spec.containers).toMatchObject([
      { image: 'registry.example.com/agent:3.0' },
    ]);
  });
});

describe('a live read', () => {
  /** Stands in for a server that fails at will, which the real one cannot be made to do. */
  function withKubectl(project, answer) {
    const config = JSON.stringify({
      contexts: [{ name: 'prod' }],
      clusters: [{ cluster: { server: 'https://unused.invalid' } }],
    });
    project.write({
      'bin/kubectl': `#!/bin/sh\necho "$*" >> calls\ncase "$*" in *'config view'*) echo '${config}';;\n*'--raw /apis') echo '{}';;\n${answer}\nesac\n`,
    });
    chmodSync(project.path('bin/kubectl'), 0o755);
    project.env.PATH = `${project.path('bin')}:${project.env.PATH}`;
    return project;
  }

  it('asks only for the kinds and namespaces that the policies and their restarts need', async () => {
    const project = withKubectl(
      newProject().policies(agent('2.0', { match: { kinds: ['StatefulSet'], namespaces: ['shop'] } })),
      `*) echo '{"items":[]}';;`,
    );
    await project.plan('--live');
    expect(
      project
        .read('calls')
        .match(/\/api.*/g)
        .sort(),
    ).toEqual([
      '/api/v1',
      '/api/v1/namespaces/kube-system/configmaps?limit=1000',
      '/api/v1/namespaces/shop/configmaps?limit=1000',
      '/api/v1/namespaces/shop/persistentvolumeclaims?limit=1000',
      '/api/v1/namespaces/shop/serviceaccounts?limit=1000',
      '/api/v1/namespaces?fieldSelector=metadata.name%3Dkube-system',
      '/api/v1/namespaces?limit=1000',
      '/api/v1/nodes?limit=1000',
      '/api/v1/persistentvolumes?limit=1000',
      '/api/v1/pods?limit=1000',
      '/apis',
      '/apis/apps/v1/namespaces/shop/statefulsets?limit=1000',
      '/apis/policy/v1/namespaces/shop/poddisruptionbudgets?limit=1000',
      '/apis/storage.k8s.io/v1/storageclasses?limit=1000',
    ]);
  });

  it('writes nothing after a failure halfway through the pages', async () => {
    const page = JSON.stringify({ metadata: { continue: 'a/b' }, items: [db[0]] });
    const answers = `*continue=a%2Fb) echo 'Error from server (Expired): too old' >&2; exit 1;;\n*statefulsets*) echo '${page}';;\n*) echo '{"items":[]}';;`;
    const project = withKubectl(newProject().policies(agent('2.0', { match: { kinds: ['StatefulSet'] } })), answers);
    expect(await project.trueup('synth', '--live')).toMatchObject({
      code: 2,
      stderr: 'error: context prod: cannot list statefulsets: Error from server (Expired): too old\n',
    });
    expect(project.files()).toEqual({});
  });

  it('says so if there is no kubectl', async () => {
    const project = newProject().policies(agent());
    project.env.PATH = project.directory;
    expect(await project.trueup('plan', '--live')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('kubectl is not installed'),
    });
  });
});
