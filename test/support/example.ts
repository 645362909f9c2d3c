import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { newProject, ROOT } from './project.ts';

/** A copy of the example, with this package installed. */
export function example() {
  const project = newProject({ 'package.json': { type: 'module' }, 'node_modules/.keep': '' });
  for (const path of ['trueup.yaml', 'policies', 'snapshots', 'manifests', 'apps'])
    cpSync(join(ROOT, path), project.path(path), { recursive: true });
  symlinkSync(ROOT, project.path('node_modules/trueup'));
  for (const name of ['cdk8s', 'cdk8s-plus-27', 'vitest'])
    symlinkSync(join(ROOT, 'node_modules', name), project.path(`node_modules/${name}`));
  return project;
}
