import { describe, expect, it } from 'vitest';
import { application, appliedBy, databaseYaml, gitOpsProject } from '../../support/gitops.ts';
import { agent, agentImageOf, namesOf } from '../../support/policies.ts';
import { helmTemplate } from './lab/builds.ts';

const shard = databaseYaml('{{ $.Release.Name }}-{{ . }}').replace('agent:1.0', 'agent:{{ $.Values.tag }}');
const shardsOf = (release) => [0, 1, 2, 3].map((i) => `${release}-${i}`);

/** Apps of a chart in which one value feeds all StatefulSets, by how many each has. All read one file, and then their own. */
function sharded(sizes) {
  const filesOf = (name) => ['common.yaml', `${name}.yaml`];
  const apps = Object.keys(sizes).map((name) =>
    application(name, { path: 'chart', helm: { valueFiles: filesOf(name).map((file) => `../${file}`) } }),
  );
  const project = gitOpsProject(
    {
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'shards', version: '1.0.0' },
      'chart/values.yaml': { shards: 1, tag: '1.0' },
      'chart/templates/shards.yaml': `{{- range until (int .Values.shards) }}\n---\n${shard}{{- end }}\n`,
      'common.yaml': { tag: '1.0' },
      ...Object.fromEntries(Object.entries(sizes).map(([name, shards]) => [`${name}.yaml`, { shards }])),
    },
    { rollout: { maxWorkloads: 3 } },
  );
  const built = () =>
    apps.flatMap((app) => {
      const { name } = app.metadata;
      const flags = filesOf(name).map((file) => `--values=${file}`);
      return appliedBy(app, helmTemplate(project, name, 'chart', flags));
    });
  project.sync = (...unready) => {
    const spoil = (one) =>
      unready.includes(one.metadata.name) ? { ...one, status: { ...one.status, readyReplicas: 0 } } : one;
    return project.state(apps, built().map(spoil));
  };
  project.run = async () => {
    const plan = await project.plan();
    await project.synth();
    await project.synth('--check');
    expect(plan.held).toEqual([]);
    const upgraded = built().filter((one) => agentImageOf(one).endsWith(':2.0'));
    return { ...plan, upgraded: upgraded.map(({ metadata }) => metadata.name) };
  };
  return project.sync().policies(agent());
}

describe('workloads that one value feeds, and that no wave has room for', () => {
  it('go together, alone in their wave, and pass the check of their pull request', async () => {
    const project = sharded({ a: 4, z: 1 });
    const base = project.commit();
    const first = await project.run();
    expect([first.upgraded, namesOf(first.waiting)]).toEqual([shardsOf('a'), ['z-0']]);
    await project.synth('--check', '--base', base);
    project.sync();
    expect((await project.run()).upgraded).toEqual([...shardsOf('a'), 'z-0']);
  });

  it('wait until the wave is empty, and let no later workload take its places', async () => {
    const project = sharded({ a: 1, m: 4, z: 1 });
    const first = await project.run();
    expect([first.upgraded, namesOf(first.waiting)]).toEqual([['a-0'], [...shardsOf('m'), 'z-0']]);
    expect(first.waiting[0].message).toContain('so they go together. A later run admits them, once the wave is empty');
    project.sync('a-0');
    expect((await project.run()).upgraded).toEqual(['a-0']);
    project.sync();
    expect((await project.run()).upgraded).toEqual(['a-0', ...shardsOf('m')]);
  });

  it('go app by app, where each app has a file of its own', async () => {
    expect((await sharded({ a: 4, b: 4 }).run()).upgraded).toEqual(shardsOf('a'));
  });

  it('go on to the next version while one of them is not ready', async () => {
    const project = sharded({ a: 4 });
    await project.run();
    const plan = await project.sync('a-3').policies(agent('3.0')).plan();
    expect([namesOf(plan.changes), plan.held]).toEqual([shardsOf('a'), []]);
  });
});
