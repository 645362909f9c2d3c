import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../../core/base/collections.js';
import { portableRelative } from '../../../core/base/paths.js';
import { collectingEach, InputError, type Problem, throwProblems } from '../../../core/base/problems.js';
import { decodeText } from '../../../core/base/text.js';
import { problemsOf } from '../../../policy/define/check-policies.js';
import type { ProjectDefinition } from '../../../policy/define/policy.js';
import { isPolicy, policiesAmong } from '../../../policy/define/policy.js';
import { parsePolicies } from './yaml-policies.js';

const YAML_FILE = /\.ya?ml$/i;
const MODULE_FILE = /\.[cm]?[jt]s$/;
const NOT_A_POLICY = /^[._]|^node_modules$|\.(test|spec|d)\.\w+$/;

/** Reads files and folders of policies, and reports the problems of all of them at once. */
export async function loadPolicies(paths: readonly string[], root: string): Promise<ProjectDefinition[]> {
  const problems: Problem[] = [];
  const files = await collectingEach(problems, paths, (path) => filesAt(path, root));
  const loaded = await collectingEach(problems, unique(files.flat()), async (file) => {
    const text = decodeText(readFileSync(file));
    const definitions = MODULE_FILE.test(file)
      ? await (await import('./module-policies.js')).importPolicies(file, root)
      : parsePolicies(portableRelative(root, file), text, problems);
    return definitions.map((one) => (isPolicy(one) ? { ...one, text } : one));
  });
  throwProblems([...problems, ...problemsOf(policiesAmong(loaded.flat()))]);
  return loaded.flat();
}

function filesAt(path: string, root: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new InputError({ where: portableRelative(root, path), message: 'does not exist' });
  if (!stats.isDirectory()) return [path];
  return readdirSync(path)
    .filter((name) => !NOT_A_POLICY.test(name))
    .sort()
    .flatMap((name) => filesAt(join(path, name), root))
    .filter((file) => YAML_FILE.test(file) || MODULE_FILE.test(file));
}
