import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { writtenInFormat1 } from '../../support/format-1.ts';
import { editsBy, REPO } from '../../support/gitops.ts';
import { withoutPrograms } from '../../support/programs.ts';
import { kustomizeBuild, renderRelease } from './lab/builds.ts';

function withoutOurAnnotations(objects) {
  return objects.map(({ metadata: { annotations = {}, ...metadata }, ...rest }) => ({
    ...rest,
    metadata,
    annotations: Object.entries(annotations).filter(([key]) => !key.startsWith('trueup/')),
  }));
}

const hasFolder = (project) => Object.keys(project.files('manifests/prod/patches')).length > 0;

describe('generated transformers in a kustomization', () => {
  const builds = (project) =>
    ['prod', 'sandbox'].map((name) => withoutOurAnnotations(kustomizeBuild(project, `apps/${name}`)));

  it.each([
    ['as they are', {}],
    ['without an entry under sources', { 'trueup.yaml': { gitops: { repoURL: REPO } } }],
    ['without their policies', { policies: null }],
    ['without the record', { 'manifests/prod/record.json': null }],
  ])('become ordinary edits that build the same objects, %s', async (_, files) => {
    const project = writtenInFormat1('kustomize').write(files);
    const before = builds(project);
    expect(await project.plan()).toMatchObject({
      changes: [],
      held: [],
      steps: [],
      withdrawn: [{ restarts: 0 }, { restarts: 0 }],
    });
    const edits = await editsBy(project);
    expect(edits['apps/prod/volume.yaml']).toEqual([
      '-  persistentVolumeReclaimPolicy: Delete',
      '+  persistentVolumeReclaimPolicy: Retain',
    ]);
    expect(edits['apps/prod/kustomization.yaml']).toEqual(
      expect.arrayContaining(['+    newTag: "2.0"', '-transformers:', '+patches:']),
    );
    expect(builds(project)).toEqual(before);
    expect(hasFolder(project)).toBe(false);
    await project.succeed('synth', '--check', '--base=HEAD');
  });

  it('stay where that cannot be proved, and the plan says why', async () => {
    const project = withoutPrograms(writtenInFormat1('kustomize'));
    const output = project.files('manifests/prod/patches');
    expect((await project.plan()).steps).toEqual([
      expect.stringMatching(/patches\/prod stays .* neither kustomize nor kubectl is on the PATH/),
    ]);
    expect(await editsBy(project)).toEqual({});
    expect(project.files('manifests/prod/patches')).toEqual(output);
  });

  it('stay while they are in effect and no kustomization here lists them', async () => {
    const project = writtenInFormat1('kustomize').write({ apps: null, 'trueup.yaml': { gitops: { repoURL: REPO } } });
    expect((await project.synth()).stdout).toContain('no kustomization here lists it');
    expect(hasFolder(project)).toBe(true);
  });
});

describe('a generated post-renderer', () => {
  function rendered(project) {
    const release = kustomizeBuild(project, 'apps/shop').find(({ kind }) => kind === 'HelmRelease');
    return withoutOurAnnotations(renderRelease(project, release, 'vendor/database'));
  }

  it("becomes the chart's values, and a short post-renderer for the rest", async () => {
    const project = writtenInFormat1('release');
    const before = rendered(project);
    await editsBy(
      project.write({
        'trueup.yaml': {
          ...parse(project.read('trueup.yaml')),
          charts: [{ name: 'database', path: 'vendor/database' }],
        },
      }),
    );
    expect(parse(project.read('apps/shop/release.yaml')).spec).toMatchObject({
      values: { agent: { image: { tag: '2.0' } }, primary: { tolerations: [{ key: 'maintenance' }] } },
      postRenderers: [
        { kustomize: { patches: [{ patch: expect.stringContaining('terminationGracePeriodSeconds') }] } },
      ],
    });
    expect(rendered(project)).toEqual(before);
    expect(hasFolder(project)).toBe(false);
  });

  it('stays while its chart cannot be had', async () => {
    const project = withoutPrograms(writtenInFormat1('release'), 'kustomize');
    expect((await project.plan()).steps).toEqual([
      expect.stringMatching(/patches\/db stays .* helm is not on the PATH/),
    ]);
    expect(await editsBy(project)).toEqual({});
    expect(hasFolder(project)).toBe(true);
  });
});
