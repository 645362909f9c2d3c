import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isOperator } from '../../../cluster/operators/operator.js';
import { Store } from '../../../cluster/store/store.js';
import { uniqueBy } from '../../../core/base/collections.js';
import { collecting, InputError, messageOf, type Problem, throwProblems } from '../../../core/base/problems.js';
import { suggest } from '../../../core/base/words.js';
import { auditCluster } from '../../../engine/audit/audit.js';
import type { Audit, ClusterAudit } from '../../../engine/audit/result.js';
import { type AuditScope, auditNeedsOf } from '../../../engine/audit/scope.js';
import { recommendedFile } from '../../../output/files/recommended.js';
import { CHECKS } from '../../../policy/checks/catalog.js';
import { isCheck } from '../../../policy/define/check.js';
import { isPolicy } from '../../../policy/define/policy.js';
import { settingsFor } from '../../../policy/settings/settings.js';
import { sketchedFor } from '../../../rehearsal/needs.js';
import { isLive, providersOf, type StateProvider, snapshotProviders } from '../clusters/providers.js';
import { hashKeyOf, type RunOptions, todayOf } from '../options.js';
import { Project } from '../project.js';

export interface AuditOptions extends RunOptions, AuditScope {
  /** Saves the recommended policies, unless their file exists. @default false */
  readonly write?: boolean;
}

export interface AuditResult {
  readonly audit: Audit;
  /** The file that `write` has saved. There is none if no policy is recommended. */
  readonly written?: string;
  /** Why the clusters in `audit.failed` failed, or why the file was not saved. */
  readonly problems: readonly Problem[];
}

const FILE = 'recommended.yaml';

/**
 * What `trueup audit` prints. A cluster that fails does not stop the others.
 * @throws InputError
 */
export async function audit(options: AuditOptions = {}): Promise<AuditResult> {
  const problems: Problem[] = [];
  const project = await Project.open(options, problems);
  const definitions = (await collecting(problems, () => project.loadDefinitions())) ?? [];
  const providers = (await collecting(problems, () => providersFor(project))) ?? [];
  throwProblems(problems);
  const operators = definitions.filter(isOperator);
  // A project's check takes the place of a built-in one with its name.
  const checks = uniqueBy([...CHECKS, ...definitions.filter(isCheck)], ({ name }) => name);
  const needs = auditNeedsOf(checks, operators, options);
  const policies = definitions.filter(isPolicy);
  const taken = policies.map(({ name }) => name);

  const [clusters, failed]: [ClusterAudit[], string[]] = [[], []];
  for (const { name, read } of providers) {
    const audited = await collecting(problems, async () => {
      const state = await read(needs, sketchedFor());
      options.onProgress?.(`Auditing ${name}`);
      const store = new Store(name, state, { hashKey: hashKeyOf(options), operators });
      checkNamespaces(options, store);
      const settings = settingsFor(project.settings, name);
      return auditCluster({
        state,
        store,
        checks,
        needs,
        settings,
        policies,
        taken,
        scope: options,
        today: todayOf(options),
      });
    });
    if (audited) clusters.push(audited);
    else failed.push(name);
    taken.push(...(audited?.recommended.map(({ policy }) => policy.name) ?? []));
  }
  if (clusters.length === 0) throw new InputError(problems);
  const isFleet = Math.max(providers.length, snapshotProviders(project).length) > 1;
  const written = options.write ? await collecting(problems, () => save(clusters, isFleet, project)) : undefined;
  return { audit: { clusters, failed }, written, problems };
}

/** A newcomer has neither a flag nor a snapshot, and gets kubectl's current context. */
async function providersFor(project: Project): Promise<StateProvider[]> {
  const { options } = project;
  if (isLive(options) || options.state?.length || snapshotProviders(project).length > 0) return providersOf(project);
  try {
    return await providersOf(await Project.open({ ...options, live: true }));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const advice = { where: 'audit', message: 'needs a kubectl context, or --state with an export' };
    throw new InputError([...error.problems, advice]);
  }
}

/** A misspelt namespace has no findings, and must not pass for a clean one. */
function checkNamespaces({ namespace = [] }: AuditScope, store: Store): void {
  const known = store.sketches.all('Namespace').map(({ name }) => name);
  const missing = store.sketches.knows('Namespace') ? namespace.filter((name) => !known.includes(name)) : [];
  throwProblems(
    missing.map((name) => ({
      where: `cluster ${store.name}`,
      message: `has no namespace ${name}${suggest(name, known)}`,
    })),
  );
}

function save(clusters: readonly ClusterAudit[], isFleet: boolean, project: Project): string | undefined {
  if (clusters.every(({ recommended }) => recommended.length === 0)) return undefined;
  const path = join(project.policies, FILE);
  const where = project.nameOf(path);
  try {
    mkdirSync(project.policies, { recursive: true });
    writeFileSync(path, recommendedFile(clusters, isFleet), { flag: 'wx' });
  } catch (error) {
    const message = existsSync(path)
      ? 'exists, and is left as it is; rename it to keep its policies, and run this again'
      : `cannot be written: ${messageOf(error)}`;
    throw new InputError({ where, message });
  }
  return where;
}
