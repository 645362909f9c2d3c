import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeText } from '../../../core/base/text.js';
import { listOf } from '../../../core/base/words.js';
import type { AnyObject } from '../../../core/kube/identity.js';
import { readKubernetesYaml } from '../../../core/kube/read-yaml.js';
import { writeKubernetesYaml } from '../../../core/kube/write-yaml.js';
import { CONTROLLERS, controllerNamed } from '../../../deliver/controllers/catalog.js';
import type { Controller } from '../../../deliver/controllers/controller.js';
import { objectsIn } from '../../../deliver/git/apps/definitions.js';
import { canonicalUrl } from '../../../deliver/git/repository/checkout.js';
import { askGit, remoteUrlOf } from '../../../deliver/git/repository/git.js';

/**
 * The section `gitops` as the files and the remote of a repository show it, and what they leave for a person to do.
 * Unless a controller is wanted, it is the one that most files are for.
 */
export function gitOpsShownBy(top: string, wanted?: string): { lines: string; steps: string[] } {
  const filesOf = new Map(CONTROLLERS.map((one) => [one, filesWith(top, ...one.init.filePatterns)]));
  const countOf = (one: Controller) => filesOf.get(one)?.length ?? 0;
  const present = CONTROLLERS.filter(countOf);
  const controller = controllerNamed(wanted ?? present.toSorted((a, b) => countOf(b) - countOf(a))[0]?.name);

  const objects = (filesOf.get(controller) ?? []).flatMap((file) => objectsOf(join(top, file)));
  const [origin, has] = [remoteUrlOf(top), (path?: string) => Boolean(path && existsSync(join(top, path)))];
  const isReadAt = (url?: string, path?: string) =>
    url && origin ? canonicalUrl(url) === canonicalUrl(origin) : has(path);
  const { gitops, comment = '', danger, doubt } = controller.init.settingsIn(objects, { origin, has, isReadAt });
  const rivalry =
    !wanted &&
    present.length > 1 &&
    `Check gitops.controller in trueup.yaml: it is ${controller.name}, but the repository has objects of both ${listOf(present.map(({ title }) => title))}.`;
  return {
    lines: writeKubernetesYaml({ gitops: { controller: controller.name, ...gitops } }) + comment,
    steps: [danger, rivalry, doubt].flatMap((step) => step || []),
  };
}

function filesWith(top: string, ...patterns: string[]): string[] {
  const flags = ['--untracked', '--files-with-matches', '--extended-regexp', '--all-match'];
  const search = [...flags, ...patterns.flatMap((pattern) => ['-e', pattern])];
  return askGit(top, '-c', 'core.quotePath=false', 'grep', ...search, '--', '*.yaml', '*.yml', ':!node_modules');
}

/** None for a file that is no YAML, such as a chart's template. */
function objectsOf(file: string): AnyObject[] {
  try {
    const documents = readKubernetesYaml(decodeText(readFileSync(file)), { mayRepeatKeys: true });
    return documents.flatMap((document) => objectsIn(document)).map(({ value }) => value);
  } catch {
    return [];
  }
}
