import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../src/core/kube/read-yaml.js';
import { boundClaim, database, statefulSet } from '../../src/engine/testing/index.js';
import { agent, CONTAINERS, retain, tolerate } from '../support/policies.ts';
import { BIN, newProject } from '../support/project.ts';
import { trackedBy } from '../support/sync.ts';

const GITOPS = { repoURL: 'https://git.example.com/platform.git' };
const many = (amount, make) => Array.from({ length: amount }, (_, i) => make(String(i).padStart(4, '0')));
const small = () =>
  newProject({ 'trueup.yaml': { gitops: GITOPS } })
    .state(database('db', { containers: CONTAINERS }))
    .policies(retain(), agent());
const yamlOf = (project, file) => readKubernetesYaml(project.read(`manifests/prod/${file}`))[0];

it('--check writes nothing, and a second run rewrites nothing', async () => {
  const project = small();
  expect(await project.trueup('synth', '--check')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('added   manifests/prod/root.yaml'),
  });
  expect(existsSync(project.path('manifests'))).toBe(false);

  await project.synth();
  const inodes = () => Object.keys(project.files()).map((file) => statSync(project.path(`manifests/${file}`)).ino);
  const before = inodes();
  await project.synth();
  expect(inodes()).toEqual(before);
});

it('takes output that Git has checked out with CRLF for current', async () => {
  const project = small();
  await project.synth();
  for (const [file, text] of Object.entries(project.files()))
    project.write({ [`manifests/${file}`]: text.replaceAll('\n', '\r\n') });
  await project.succeed('synth', '--check');
});

it('gives the same bytes in another locale, time zone and folder', async () => {
  const [here, there] = [small(), small()];
  await here.synth();
  spawnSync(process.execPath, [BIN, 'synth'], {
    cwd: there.directory,
    env: { ...there.env, LC_ALL: 'tr_TR.UTF-8', TZ: 'Pacific/Chatham', CDK8S_DISABLE_SORT: '1' },
  });
  expect(there.files()).toEqual(here.files());
});

it('removes and overwrites only its own files', async () => {
  const project = small().write({
    'manifests/prod/CODEOWNERS': '* @dba',
    'manifests/prod/apply/default/volumes/mine.yaml': 'a: 1',
  });
  await project.synth();
  await project.policies().synth();
  expect(Object.keys(project.files('manifests/prod')).filter((file) => !file.startsWith('record/'))).toEqual([
    'CODEOWNERS',
    'apply/default/volumes/mine.yaml',
    'record.json',
    'root.yaml',
    'sync/.keep',
  ]);

  const result = await project.write({ 'manifests/prod/root.yaml': 'mine: 1' }).trueup('synth');
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('root.yaml: was not written by trueup') });
  expect(project.read('manifests/prod/root.yaml')).toBe('mine: 1');
});

it('lets no name from the state steer a write', async () => {
  const names = ['../../../../up', '/absolute', '..', 'a\\b', 'Upper', 'upper', 'new\nline', 'x'.repeat(300)];
  const state = [
    names.map((name) =>
      statefulSet(name, {
        namespace: name,
        containers: CONTAINERS,
        spec: {
          selector: { matchLabels: { app: 'x' } },
          template: statefulSet('x', { containers: CONTAINERS }).spec.template,
        },
      }),
    ),
    statefulSet('db', { containers: CONTAINERS, annotations: trackedBy('../../../../up', 'db') }),
  ];
  const project = newProject({
    'deep/er/trueup.yaml': { gitops: GITOPS },
    'deep/er/policies/a.yaml': [agent()],
    'deep/er/raw.json': state.flat(),
  });
  const inside = { ...project, directory: project.path('deep/er') };
  for (const command of ['snapshot', 'synth'])
    await project.succeed.call(Object.setPrototypeOf(inside, project), command, '--state', 'raw.json');

  const written = Object.keys(project.files('.')).filter((file) => !/\/(trueup.yaml|a.yaml|raw.json)$/.test(file));
  expect(written.filter((file) => !/^deep\/er\/(manifests|snapshots)\/default\/[a-z0-9_./-]+$/.test(file))).toEqual([]);
  expect(written.filter((file) => /\/apply\/(?!_cluster\/guard)/.test(file))).toHaveLength(names.length);
});

it('does not write through a link, nor where a planted journal says', async () => {
  const [project, outside] = [small().write({ 'manifests/prod/README': '' }), newProject({ 'mine.txt': 'mine' })];
  symlinkSync(outside.directory, project.path('manifests/prod/apply'));
  expect((await project.trueup('synth')).stderr).toContain('manifests/prod/apply: is a link');

  project.write({
    'manifests/.trueup-journal': JSON.stringify([{ path: 'prod/apply/mine.txt', before: 'theirs', after: 'mine' }]),
  });
  expect((await project.trueup('synth')).stderr).toContain('outside the repository');
  expect(outside.files('.')).toEqual({ 'mine.txt': 'mine' });
});

describe('sync/', () => {
  it('for Argo CD heals only volumes, and only the root prunes', async () => {
    const project = small().policies(retain(), agent(), tolerate(undefined, { runningPods: true, templates: false }));
    await project
      .state(database('db', { containers: CONTAINERS, spec: { updateStrategy: { type: 'OnDelete' } } }))
      .synth();
    const apps = ['root.yaml', ...['pods', 'volumes', 'workloads'].map((leaf) => `sync/${leaf}.yaml`)].map((file) =>
      yamlOf(project, file),
    );
    expect(
      apps.map(({ metadata, spec }) => [
        metadata.finalizers,
        spec.syncPolicy.automated.prune,
        spec.syncPolicy.automated.selfHeal,
        spec.syncPolicy.retry.refresh,
      ]),
    ).toEqual([
      [undefined, true, true, true],
      [undefined, false, false, true],
      [undefined, false, true, true],
      [undefined, false, false, true],
    ]);
  });

  it('for Flux neither prunes nor forces', async () => {
    const project = small().write({
      'trueup.yaml': { gitops: { controller: 'flux', sourceRef: 'platform', path: 'ops/out' } },
    });
    await project.synth();
    expect(yamlOf(project, 'sync/default_volumes.yaml').spec).toEqual({
      sourceRef: { kind: 'GitRepository', name: 'platform' },
      path: './ops/out/prod/apply/default/volumes',
      serviceAccountName: 'trueup.prod.volumes-account',
      dependsOn: [{ name: 'trueup.prod.volumes-account' }],
      interval: '10m',
      retryInterval: '1m',
      prune: false,
    });
  });

  it('is skipped, with a hint, without a repoURL', async () => {
    const project = small().write({ 'trueup.yaml': null });
    expect((await project.synth()).stderr).toContain('without gitops.repoURL');
    expect(Object.keys(project.files()).filter((file) => /sync|root/.test(file))).toEqual([]);
  });

  it('for Flux gives no app over 1,000 objects, and moves no object between apps', async () => {
    const state = [
      many(1001, (i) => boundClaim(`data-${i}`)),
      many(1001, (i) => boundClaim('data', { namespace: `team-${i}` })),
    ];
    const project = small()
      .write({ 'trueup.yaml': { gitops: { controller: 'flux' } } })
      .state(state)
      .policies(retain());
    await project.synth();
    const sizeOf = (folder) => readdirSync(project.path(`manifests/prod/${folder}`)).length;
    expect(['apply/default/volumes', 'apply/default/volumes-2', 'sync', 'sync-2'].map(sizeOf)).toEqual([
      1000, 1, 901, 104,
    ]);
    expect(yamlOf(project, 'sync/sync-2.yaml').spec.path).toBe('./manifests/prod/sync-2');

    expect((await project.state(state, boundClaim('a-first')).synth()).stdout).toContain('Written: 2 files added.');
  });
});

describe('all or nothing', () => {
  const SOURCE = JSON.stringify(statefulSet('tracked', { containers: CONTAINERS }), null, 2);

  /** A good output, and a policy that changes every file of it and a source. */
  async function large() {
    const state = [
      many(1500, (i) => statefulSet(`db-${i}`, { containers: CONTAINERS })),
      statefulSet('tracked', { containers: CONTAINERS, annotations: trackedBy('shop', 'tracked') }),
    ];
    const project = newProject({
      'trueup.yaml': { sources: [{ owner: 'shop', path: 'apps' }] },
      'apps/db.json': SOURCE,
    })
      .state(state)
      .policies(agent('2.0'));
    await project.synth();
    const read = () => [project.files(), project.files('apps')];
    return {
      project: project.policies(agent('3.0')),
      read,
      good: read(),
      options: { cwd: project.directory, env: project.env },
    };
  }

  it('after a kill in mid-write, the next run restores the last good output', async () => {
    const { project, read, good, options } = await large();
    const child = spawn(process.execPath, [BIN, 'synth'], { ...options, stdio: 'ignore' });
    const exit = once(child, 'exit');
    while (!project.read('manifests/prod/apply/default/workloads/statefulset_db-0000.yaml').includes('agent:3.0'))
      await sleep(1);
    child.kill('SIGKILL');
    await exit;
    const entry = 'prod/record/default/statefulset_db-0000.json';
    expect(project.read(`manifests/${entry}`)).toBe(good[0][entry]);

    expect((await project.trueup('synth', '--check')).stderr).toContain('a run was cut short');
    await project.policies(agent('2.0')).synth();
    expect(read()).toEqual(good);
  });

  it.each([0, 700])('a disk that is full after %i files leaves the last good output', async (room) => {
    const { project, read, good, options } = await large();
    project.write({
      'full-disk.cjs': `const fs = require('node:fs');
        const write = fs.writeFileSync;
        let left = ${room};
        fs.writeFileSync = (path, text, options) => {
          write(path, left === 0 ? text.slice(0, 9) : text, options);
          if (left-- === 0) throw new Error('ENOSPC: no space left on device');
        };`,
    });
    const result = spawnSync(process.execPath, ['--require=./full-disk.cjs', BIN, 'synth'], {
      ...options,
      encoding: 'utf8',
    });
    expect(result).toMatchObject({ status: 2, stderr: expect.stringMatching(/ENOSPC.*the earlier output stands/) });
    expect(read()).toEqual(good);
  });

  it('of two runs at once, one writes all of its output', async () => {
    const { project, options } = await large();
    project.write({ 'other.yaml': [agent('4.0')] });
    const start = (...flags) => promisify(execFile)(process.execPath, [BIN, 'synth', ...flags], options);
    const results = await Promise.allSettled([start(), start('--policies', 'other.yaml')]);
    expect(results.map(({ status }) => status)).toContain('fulfilled');
    expect(
      new Set(JSON.stringify([project.manifests(), project.files('apps')]).match(/(?<!=\S{21})agent:\d/g)).size,
    ).toBe(1);
  });
});
