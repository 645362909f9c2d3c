import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.ts';
import { testProposing } from '../../support/forges/proposing.ts';
import { QUIET, RESTARTS, teamOn } from '../../support/forges/team.ts';
import { agent, agentImageOf, retain } from '../../support/policies.ts';
import { startGitea } from './lab/gitea.ts';
import { statefulSetManifest, useLab, volumeManifest } from './lab/index.ts';

let gitea: Awaited<ReturnType<typeof startGitea>>;
beforeAll(async () => {
  gitea = await startGitea();
});
afterAll(() => gitea.stop());

describe('on Gitea', () => testProposing(() => gitea));

describe('on Gitea, with a cluster that Argo CD syncs from it', () => {
  const { cluster, controller } = useLab();

  /** One StatefulSet was made by hand and an app deploys another, and a volume is not retained. */
  async function setUp(namespace) {
    await cluster.namespace(namespace);
    const volume = volumeManifest(namespace, namespace);
    cluster.create(statefulSetManifest('made', namespace), volume);
    const policies = [
      retain({ match: { kinds: ['PersistentVolume'], names: [volume.metadata.name] } }),
      agent('2.0', { match: { namespaces: [namespace] } }),
    ];
    const files = { [`apps/${namespace}/deployed.yaml`]: statefulSetManifest('deployed', namespace) };
    const team = await teamOn(gitea, { policies, files });
    const kubeconfig = readFileSync(cluster.kubeconfig, 'utf8');
    team.env = { TRUEUP_KUBECONFIG: kubeconfig, TRUEUP_VERIFY_KUBECONFIG: kubeconfig };
    return { team, volume: volume.metadata.name };
  }

  it('proposes, is approved, merged and synced, and then changes nothing', async () => {
    const { team, volume } = await setUp('shop');
    const repository = { repoURL: team.url, git: (...args) => team.git(...args) };
    controller.deploy(repository, 'shop', 'shop');
    await controller.settle(repository);

    await team.propose();
    expect(await team.open()).toMatchObject([
      { branch: QUIET, title: 'Protect 1 volume for retain' },
      { branch: RESTARTS, title: expect.stringMatching(/^Restart 2 pods/) },
    ]);
    for (const branch of [QUIET, RESTARTS]) {
      await team.expectToPass(branch);
      await team.does('approve', branch);
    }

    const heads = team.heads();
    cluster.kubectl(['scale', 'statefulset/made', '--replicas=2', '--namespace=shop']);
    await team.propose();
    expect([team.heads(), (await team.open()).map(({ approvals }) => approvals)]).toEqual([heads, [1, 1]]);

    for (const branch of [QUIET, RESTARTS]) await team.does('merge', branch);
    cluster.kubectl(['apply', '--filename', team.pull().path('manifests/prod/root.yaml')]);
    const apps = [
      team.project.read('manifests/prod/root.yaml'),
      ...Object.values(team.project.files('manifests/prod/sync')),
    ];
    const syncedApps = () =>
      apps
        .flatMap(readKubernetesYaml)
        .flatMap((app) => app?.metadata.name ?? [])
        .sort();
    await controller.settle({ ...repository, hasRoot: true, syncedApps });
    for (const name of ['made', 'deployed'])
      expect(agentImageOf(cluster.get('statefulset', name, 'shop'))).toMatch(/:2\.0$/);
    expect(cluster.get('pv', volume).spec.persistentVolumeReclaimPolicy).toBe('Retain');

    await team.propose();
    expect([await team.open(), (await team.dashboard()).state]).toEqual([[], 'closed']);
    await team.expectNothingToDo();

    // The base's manifest now fails its dry run, which is no fault of a change to the README.
    cluster.kubectl(['delete', 'statefulset/made', '--namespace=shop']);
    await team.commit({ 'README.md': 'The platform.' }, 'readme');
    expect(await team.expectToPass('readme')).toMatch(/StatefulSet\/shop\/made.*base/);
  });

  it('fails the check of a pull request whose object has changed since', async () => {
    const { team } = await setUp('changed');
    await team.propose();
    cluster.kubectl([
      'set',
      'image',
      'statefulset/made',
      'agent=registry.example.com/agent:9.0',
      '--namespace=changed',
    ]);
    expect(await team.check(RESTARTS)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('StatefulSet/changed/made'),
    });
  });

  it('goes on without a cluster that cannot be read, closes nothing, and then fails', async () => {
    const { team } = await setUp('fleet');
    const { token } = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8')).users[0].user;
    const marker = team.project.path('ran');
    const run = async (name, tokens) => {
      team.env = { TRUEUP_KUBECONFIG: cluster.writeKubeconfig(name, tokens) };
      expect((await (await team.proposingJob()).trueup('propose')).code).toBe(2);
      expect(await team.openBranches()).toEqual([QUIET, RESTARTS]);
    };
    await run('fleet.json', { [`a $(touch ${marker})`]: 'expired', prod: token });
    expect([existsSync(marker), (await team.dashboard()).body]).toEqual([false, expect.stringContaining('touch')]);
    await run('expired.json', { prod: 'expired' });
  });
});
