import { unique } from '../../core/base/collections.js';
import { throwProblems } from '../../core/base/problems.js';
import { suggest } from '../../core/base/words.js';
import { policiesOf } from '../../core/plan/change.js';
import { exceptionsFromPolicies, misspeltExceptions } from '../../engine/gates/exceptions.js';
import { allRecordsIn } from '../../memory/recall.js';
import type { Policy } from '../../policy/define/policy.js';
import { stagesOf } from '../../policy/settings/settings.js';
import { todayOf } from './options.js';
import type { Project } from './project.js';

/**
 * Checks the names in `only`, `stage`, `undo` and the exceptions.
 * @throws InputError
 */
export function checkScope(project: Project, policies: readonly Policy[], baseCommit: string | undefined): void {
  const { only = [], stage = [], undo = [], allowDowngrade } = project.options;
  const present = policies.map(({ name }) => name);
  const recorded = [...only, ...undo].every((name) => present.includes(name))
    ? []
    : recordedPolicies(project, baseCommit);
  const unknown = (where: string, names: readonly string[], known: readonly string[], what: string) =>
    names
      .filter((name) => !known.includes(name))
      .map((name) => ({ where, message: `no ${what} is called "${name}"${suggest(name, known)}` }));
  const stages = stagesOf(project.settings).map(({ name }) => name);
  const exceptions = exceptionsFromPolicies(project.settings.exceptions ?? [], policies);
  throwProblems([
    ...misspeltExceptions(exceptions, todayOf(project.options), present, () => recordedPolicies(project, baseCommit)),
    ...unknown('--only', only, [...present, ...recorded], 'policy'),
    ...unknown('--stage', stage, stages, 'stage'),
    ...unknown('undo', undo, [...present, ...recorded], 'policy in the record'),
    ...undo
      .filter((name) => present.includes(name))
      .map((name) => ({ where: 'undo', message: `policy ${name} would make its changes again; delete it first` })),
    ...(allowDowngrade && undo.length === 0
      ? [{ where: '--allow-downgrade', message: 'is for an undo; a policy says allowDowngrade: true itself' }]
      : []),
  ]);
}

function recordedPolicies(project: Project, baseCommit: string | undefined): string[] {
  const records = project
    .writtenClusters()
    .flatMap((cluster) => allRecordsIn(project.earlierOutputOf(cluster, baseCommit).history));
  return unique(
    records.flatMap(({ fields, reversals = [] }) => [...policiesOf(fields), ...reversals.map(({ policy }) => policy)]),
  );
}
