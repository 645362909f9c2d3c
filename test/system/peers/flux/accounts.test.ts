import { expect, it, onTestFinished } from 'vitest';
import { readKubernetesYaml } from '../../../../src/core/kube/read-yaml.js';
import { exampleUnder } from '../../../support/docs.ts';
import { agent, agentImageOf, retain, tolerate } from '../../../support/policies.ts';
import { ControlPlane } from '../../cluster/lab/control-plane.ts';
import { eventually, provision, statefulSetManifest, volumeManifest } from '../../cluster/lab/index.ts';
import { blankedKinds } from '../../cluster/lab/kinds.ts';
import { describeOnFlux } from './suite.ts';

const WORKLOADS = 'trueup.prod.workloads';
const FORCE = { 'kustomize.toolkit.fluxcd.io/force': 'enabled' };
const NEW_AGENT = 'registry.example.com/agent:2.0';

describeOnFlux('the accounts that apply the corrections', (lab) => {
  const { cluster, controller: flux } = lab;
  const bind = (account, role) =>
    cluster.kubectl([
      'create',
      'clusterrolebinding',
      `${account}-${role}`,
      `--clusterrole=${role}`,
      `--serviceaccount=flux-system:${account}`,
    ]);
  const policyOf = (name) => cluster.get('pv', name).spec.persistentVolumeReclaimPolicy;

  /** Corrects a StatefulSet. Then another app makes it anew, marked for Flux's force, before the next snapshot. */
  async function recreateWithForce(project, namespace) {
    const database = statefulSetManifest('db', namespace);
    cluster.create(database);
    await project.policies(tolerate()).deliver('--live');
    cluster.delete('statefulset', 'db', namespace);
    project
      .write({ 'apps/own/db.yaml': { ...database, metadata: { ...database.metadata, annotations: FORCE } } })
      .commit();
    await flux.fetch(project);
    flux.deploy(project, 'own', namespace);
    const { metadata } = await eventually(() => cluster.get('statefulset', 'db', namespace));
    await flux.settle(project, { failing: [WORKLOADS], unsynced: ['own'] });
    return () => cluster.list('statefulsets', namespace).some((one) => one.metadata.uid === metadata.uid);
  }

  it('cannot delete an object that has got force: enabled since the snapshot', async () => {
    const isThere = await recreateWithForce(await lab.project('forced'), 'forced');
    expect(flux.messageOf(WORKLOADS)).toMatch(/failed to delete object.+cannot delete resource/);
    expect(isThere()).toBe(true);
  });

  it('are needed for that: with an account that may delete, Flux does', async () => {
    bind('mighty', 'cluster-admin');
    const project = (await lab.project('mighty')).settings({ gitops: { applyAs: 'mighty' } });
    expect((await recreateWithForce(project, 'mighty'))()).toBe(false);
  });

  it('cannot delete a volume whose manifest is for an older version of it', async () => {
    const project = await lab.project('released');
    cluster.create(statefulSetManifest('db', 'released'));
    await provision(cluster, 'released', 1);
    await project.policies(retain()).deliver('--live');
    await project.policies(retain({ policy: 'Delete', allowDelete: true })).synth('--live');
    const name = cluster.list('pvc', 'released')[0].spec.volumeName;
    cluster.patch('pv', name, 'default', { metadata: { annotations: FORCE } });
    await project.merge({ failing: ['trueup.prod.one-off'] });
    expect([cluster.get('pv', name).metadata.deletionTimestamp, policyOf(name)]).toEqual([undefined, 'Retain']);
  });

  it('create whole objects of any kind, roles among them', async () => {
    const project = await lab.project('whole');
    const objects = blankedKinds('whole');
    const policy = (team) => `
      const objects = ${JSON.stringify(objects)}.map((one) => ({ ...one, metadata: { ...one.metadata, labels: { team: '${team}' } } }));
      export default { name: 'whole', match: { kinds: ['Namespace'], names: ['whole'] },
        reads: ['NetworkPolicy.networking.k8s.io', 'HorizontalPodAutoscaler.autoscaling', 'RoleBinding.rbac.authorization.k8s.io', 'LimitRange'],
        correct(_, __, context) { for (const one of objects) context.create(one); } };`;
    for (const team of ['data', 'search']) {
      await project.write({ 'policies/whole.ts': policy(team) }).deliver('--live');
      const live = objects.map(({ kind }) => cluster.get(kind, 'db', 'whole'));
      expect(live).toMatchObject(objects.map((one) => ({ ...one, metadata: { labels: { team } } })));
      await project.succeed('synth', '--check', '--live');
    }
  });

  it('are installed by a locked-down account with the documented rights, and volumes wait for no other kind', async () => {
    const [role] = readKubernetesYaml(exampleUnder('docs/controllers.md', 'A locked-down Flux'));
    const withoutWorkloads = role.rules.filter(({ apiGroups }) => !apiGroups.includes('apps'));
    cluster.create(
      { ...role, rules: withoutWorkloads },
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'trueup', namespace: 'flux-system' } },
    );
    bind('trueup', role.metadata.name);
    const project = (await lab.project('locked')).settings({ gitops: { serviceAccountName: 'trueup' } });
    cluster.create(statefulSetManifest('db', 'locked', { replicas: 0 }), volumeManifest('locked', 'locked'));
    await project.policies(agent(), retain({ match: { kinds: ['PersistentVolume'] } })).synth('--live');
    await project.merge({ failing: ['trueup.prod.objects-account'], unsynced: [WORKLOADS] });
    expect(policyOf('locked')).toBe('Retain');
    await eventually(async () =>
      expect((await project.plan('--live')).steps).toEqual([
        expect.stringMatching(/The account cannot be installed.+not currently held.+gitops.applyAs/s),
      ]),
    );
    await eventually(async () => expect((await project.trueup('verify')).stdout).toContain('account: it cannot be'));

    cluster.kubectl(['replace', '--filename=-'], role);
    await project.merge();
    expect(agentImageOf(cluster.get('statefulset', 'db', 'locked'))).toBe(NEW_AGENT);
    await project.policies().deliver('--live');
    expect(cluster.kubectl(['get', 'clusterroles', '--output=name'])).not.toContain('trueup.prod');
  });

  it('work in a cluster that Flux serves from another', async () => {
    const served = new ControlPlane();
    onTestFinished(() => served.stop());
    await served.start({ controllers: false });
    served.create(statefulSetManifest('db', 'default'));

    const project = (await lab.project('defaul*')).settings({
      gitops: flux.serve('prod', served),
    });
    project.env.KUBECONFIG = served.kubeconfig;
    await project.policies(agent()).deliver('--live');
    expect(agentImageOf(served.get('statefulset', 'db'))).toBe(NEW_AGENT);
    await project.succeed('synth', '--check', '--live');

    served.patch('statefulset', 'db', 'default', { metadata: { annotations: FORCE } });
    served.kubectl(['replace', '--force', '--filename=-'], served.get('statefulset', 'db'));
    await project.merge({ failing: [WORKLOADS] });
    expect([flux.messageOf(WORKLOADS), served.list('statefulsets').length]).toEqual([
      expect.stringContaining('cannot delete'),
      1,
    ]);
  });
});
