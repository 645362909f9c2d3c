import { expect } from 'vitest';
import { otherSites } from '../../../../src/commands/project/clusters/other-sites.js';
import { Project } from '../../../../src/commands/project/project.js';
import { listApps } from '../../../../src/deliver/git/apps/list-apps.js';
import { withRenderer } from '../../../../src/deliver/git/build/renderer.js';

const ADDED_BY_CONTROLLERS =
  /^(argocd\.argoproj\.io|kubectl\.kubernetes\.io|meta\.helm\.sh|\w+\.toolkit\.fluxcd\.io)\/|^app\.kubernetes\.io\/managed-by$/;

/** The objects that trueup builds for all apps in a project's snapshots. */
export async function ourBuilds({ directory, env }) {
  const project = await Project.open({ directory, env }, []);
  const { all } = listApps(await otherSites(project, []), []);
  return withRenderer(project.repository, { env }, async (renderer) => {
    const builds = await Promise.all(all.map((app) => renderer.build(app, project.repository.tree)));
    return builds.flatMap(({ objects }) => [...objects.values()].map(({ object }) => object));
  });
}

function contentOf({ metadata: { labels, annotations }, spec, data }) {
  const own = (map = {}) => Object.entries(map).filter(([key]) => !ADDED_BY_CONTROLLERS.test(key));
  // Flux appends the commit to the version of a chart in Git.
  const withoutCommit = own(labels).map(([key, text]) => [key, text.replace(/_[0-9a-f]{12}(\.\d+)?$/, '')]);
  return { labels: Object.fromEntries(withoutCommit), annotations: Object.fromEntries(own(annotations)), spec, data };
}

/**
 * The controller is the judge: the StatefulSets and ConfigMaps that trueup builds for a namespace must be those that
 * are there, field by field. A dry run under another name gives each the API server's defaults.
 */
export async function expectBuiltAsApplied(project, cluster, namespace, { except = [] } = {}) {
  const isJudged = ({ kind, metadata }) =>
    ['StatefulSet', 'ConfigMap'].includes(kind) &&
    metadata.namespace === namespace &&
    !['kube-root-ca.crt', ...except].includes(metadata.name);
  const built = (await ourBuilds(project)).filter(isJudged);
  const items = built.map((object, i) => ({ ...object, metadata: { ...object.metadata, name: `trial-${i}` } }));
  const stored = items.map((item) =>
    JSON.parse(cluster.kubectl(['create', '--dry-run=server', '--output=json', '--filename=-'], item)),
  );
  const applied = cluster.list('statefulsets,configmaps', namespace).filter(isJudged);
  const byName = (objects, contents) =>
    Object.fromEntries(objects.map(({ kind, metadata }, i) => [`${kind}/${metadata.name}`, contentOf(contents[i])]));
  expect(applied).not.toEqual([]);
  expect(byName(built, stored)).toEqual(byName(applied, applied));
}
