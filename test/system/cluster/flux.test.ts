import { beforeAll, expect, it } from 'vitest';
import { readKubernetesYaml } from '../../../src/core/kube/read-yaml.js';
import { asFluxSends } from '../../../src/deliver/controllers/flux/go-types.js';
import { agent, agentImageOf, reasonsOf, retain, tolerate } from '../../support/policies.ts';
import { listOf } from '../../support/project.ts';
import {
  defineFluxKinds,
  eventually,
  installGuard,
  podManifest,
  provision,
  statefulSetManifest,
  useLab,
} from './lab/index.ts';
import { overlaidKinds } from './lab/kinds.ts';

// Flux's command line builds and dry-runs with its controller's code. The controllers run in `npm run test:flux`.
const lab = useLab({ gitops: false });
const { cluster } = lab;

beforeAll(() => defineFluxKinds(cluster));

/** The paths that `flux diff` says each leaf folder would change, without bookkeeping. */
function fluxDiff(project) {
  const apps = ['root.yaml', 'sync'].map((path) => `--filename=${project.path(`manifests/prod/${path}`)}`);
  cluster.kubectl(['apply', '--validate=strict', ...apps]);
  const leaves = Object.entries(project.files('manifests/prod/sync')).filter(([file]) => file.includes('_'));
  const entries = leaves.map(([file, text]) => {
    const [{ metadata, spec }] = readKubernetesYaml(text);
    const args = [
      'diff',
      'kustomization',
      metadata.name,
      `--path=${project.path(spec.path)}`,
      `--kustomization-file=${project.path(`manifests/prod/sync/${file}`)}`,
      '--progress-bar=false',
    ];
    try {
      return [file, cluster.run('flux', args)];
    } catch ({ status, stdout, stderr }) {
      expect(status, stdout + stderr).toBe(1);
      expect(stdout).not.toMatch(/✗| (created|deleted)$/m);
      const paths = stdout
        .match(/^(spec|metadata)\S*$/gm)
        .filter((path) => !/^metadata(\..*generation|\.annotations|\.labels)?$/.test(path));
      return [file, { paths, removes: /removed/.test(stdout) }];
    }
  });
  return Object.fromEntries(entries);
}

/** Stands in for the controller, which labels what it applies, and passes it through its Go types. */
function sync(project, namespace) {
  const labels = {
    'kustomize.toolkit.fluxcd.io/name': `trueup.prod.${namespace}.workloads`,
    'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
  };
  const labelled = Object.values(project.manifests()).map((object) => ({
    ...object,
    metadata: { ...object.metadata, labels },
  }));
  cluster.serverSideApply(listOf(labelled.map(asFluxSends)), 'kustomize-controller');
}

it('has its output accepted, and shows only the corrections', async () => {
  const project = await lab.project('shop');
  cluster.create(statefulSetManifest('created', 'shop'), podManifest('bare', 'shop'));
  cluster.apply(statefulSetManifest('applied', 'shop', { replicas: 2 }));
  await provision(cluster, 'shop', 3);
  await project
    .settings({ gitops: { controller: 'flux' } })
    .policies(retain(), agent(), tolerate())
    .export()
    .synth();

  const workload = ['spec.template.spec', 'spec.template.spec.containers.agent.image'];
  expect(fluxDiff(project)).toEqual({
    'shop_pods.yaml': { paths: ['spec.tolerations'], removes: false },
    'shop_volumes.yaml': { paths: Array(3).fill('spec.persistentVolumeReclaimPolicy'), removes: false },
    'shop_workloads.yaml': { paths: [...workload, ...workload], removes: false },
  });
  await project.succeed('verify');

  sync(project, 'shop');
  await project.export().succeed('synth', '--check');
  expect((await project.plan()).changes).toEqual([]);
});

it('holds a CronJob, whose schedule it would have to repeat, until it is taken over', async () => {
  const project = await lab.project('jobs');
  const { template, selector } = statefulSetManifest('backup', 'jobs').spec;
  const podSpec = { containers: [template.spec.containers[1]], restartPolicy: 'Never' };
  cluster.create(
    {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata: { name: 'backup', namespace: 'jobs' },
      spec: { schedule: '0 3 29 2 *', jobTemplate: { spec: { template: { spec: podSpec } } } },
    },
    ...['Deployment', 'DaemonSet'].map((kind) => ({
      apiVersion: 'apps/v1',
      kind,
      metadata: { name: 'web', namespace: 'jobs' },
      spec: { selector, template: { ...template, spec: { containers: podSpec.containers } } },
    })),
  );
  project
    .settings({ gitops: { controller: 'flux' } })
    .policies(agent('2.0', { match: { kinds: ['CronJob', 'Deployment', 'DaemonSet'] } }));
  expect(reasonsOf(await project.plan('--live'))).toEqual({ backup: 'required-field' });

  await project.settings({ gitops: { controller: 'flux' }, takeOver: [{ kinds: ['CronJob'] }] }).synth('--live');
  expect(fluxDiff(project)['jobs_workloads.yaml'].paths.sort()).toEqual([
    'spec.jobTemplate.spec.template.spec.containers.agent.image',
    'spec.template.spec.containers.agent.image',
    'spec.template.spec.containers.agent.image',
  ]);
  await project.succeed('verify');
});

it('applies every manifest again and again, and the guard keeps a hand change from being undone', async () => {
  const project = await lab.project('again');
  cluster.create(statefulSetManifest('db', 'again'));
  await project
    .settings({ gitops: { controller: 'flux' } })
    .policies(agent())
    .synth('--live');
  await installGuard(cluster, readKubernetesYaml(project.read('manifests/prod/apply/_cluster/guard/policy.yaml')));
  expect(fluxDiff(project)['again_workloads.yaml'].paths).toEqual(['spec.template.spec.containers.agent.image']);
  for (const _ of ['first', 'again']) sync(project, 'again');

  cluster.kubectl(['set', 'image', 'statefulset/db', 'agent=registry.example.com/agent:9.0', '--namespace=again']);
  expect(() => fluxDiff(project)).toThrow(/Forbidden.*is not applied twice/s);
  expect(() => sync(project, 'again')).toThrow('is not applied twice');

  await project.policies(agent(), tolerate()).synth('--live');
  sync(project, 'again');
  expect(agentImageOf(cluster.get('statefulset', 'db', 'again'))).toBe('registry.example.com/agent:9.0');
});

it('takes a locked-down account, another kind of source and a remote cluster from the settings', async () => {
  const project = await lab.project('locked');
  cluster.create(statefulSetManifest('db', 'locked'));
  const given = {
    serviceAccountName: 'trueup',
    sourceRef: { kind: 'OCIRepository', name: 'platform', namespace: 'sources' },
    kubeConfig: { secretRef: { name: 'prod' } },
  };
  await project
    .settings({ gitops: { controller: 'flux', ...given } })
    .policies(agent())
    .synth('--live');
  cluster.kubectl([
    'apply',
    '--validate=strict',
    ...['root.yaml', 'sync'].map((path) => `--filename=${project.path(`manifests/prod/${path}`)}`),
  ]);
  const specOf = (name) => cluster.get('kustomization', name, 'flux-system').spec;
  expect(specOf('trueup.prod.locked.workloads')).toMatchObject({
    ...given,
    serviceAccountName: 'trueup.prod.objects-account',
    dependsOn: [{ name: 'trueup.prod.guard' }, { name: 'trueup.prod.objects-account' }],
  });
  for (const part of ['guard', 'objects-account']) expect(specOf(`trueup.prod.${part}`)).toMatchObject(given);
  expect(specOf('trueup.prod')).not.toHaveProperty('kubeConfig');
});

it('knows an overlay that names no container for its own, although Flux then manages that list', async () => {
  const project = (await lab.project('blank')).settings({ gitops: { controller: 'flux' } });
  cluster.create(statefulSetManifest('db', 'blank'));
  await project.policies(tolerate()).synth('--live');
  sync(project, 'blank');
  await project.succeed('synth', '--check', '--live');
  expect(await project.policies(tolerate(), agent()).plan('--live')).toMatchObject({ changes: [{}], held: [] });
});

it("has verify send Flux's blanks, and so finds what one of them would erase", async () => {
  const project = (await lab.project('port')).settings({ gitops: { controller: 'flux' }, takeOver: [{}] });
  cluster.create(overlaidKinds('port').find(({ kind }) => kind === 'Service'));
  const set = { 'spec.ports[*].appProtocol': 'http' };
  await project.policies({ name: 'protocol', rule: 'fields', match: { kinds: ['Service'] }, set }).synth('--live');
  await project.succeed('verify');

  const file = 'manifests/prod/apply/port/objects/service_db.yaml';
  project.write({ [file]: project.read(file).replace(/^ +targetPort: 8080\n/m, '') });
  cluster.kubectl(['delete', '--ignore-not-found', 'validatingadmissionpolicybinding/trueup']);
  await eventually(async () =>
    expect((await project.trueup('verify')).stdout).toContain('targetPort would change, which no policy asks for'),
  );
});

it('has accounts that can patch what the output has, create only what it creates, and delete nothing', async () => {
  const project = (await lab.project('rights')).settings({ gitops: { controller: 'flux' } });
  cluster.create(statefulSetManifest('db', 'rights', { replicas: 2 }));
  await provision(cluster, 'rights', 2);
  await project
    .policies(agent(), retain(), { name: 'budget', rule: 'disruptionBudget', maxUnavailable: 1 })
    .synth('--live');
  const rightsOf = (account) => {
    cluster.kubectl(['apply', `--filename=${project.path(`manifests/prod/${account}`)}`]);
    const as = `--as=system:serviceaccount:flux-system:trueup.prod.${account}`;
    const lines = cluster.kubectl(['auth', 'can-i', '--list', '--no-headers', as]).split('\n');
    return lines.filter((line) => /^(?!selfsubject)\w/.test(line)).map((line) => line.replace(/ +\[\] +\[\] +/, ' '));
  };
  await eventually(() =>
    expect(['volumes-account', 'objects-account'].map(rightsOf)).toEqual([
      ['persistentvolumes [get list patch]'],
      ['poddisruptionbudgets.policy [get list patch create]', 'statefulsets.apps [get list patch]'],
    ]),
  );
});
