import type { Kubectl } from '../../cluster/state/live/kubectl.js';
import { unique } from '../../core/base/collections.js';
import { listOf } from '../../core/base/words.js';
import type { AnyObject } from '../../core/kube/identity.js';
import { idOf } from '../../core/kube/identity.js';
import type { Answer, Verified } from './dry-run.js';
import { type DryRun, lacksRight } from './dry-run.js';
import { excessIn, outgrowsQuota } from './quota.js';
import { maskedRefusal } from './refusal.js';
import type { ChangedTemplate, DryRunResult } from './templates.js';
import { changedTemplatesOf } from './templates.js';

/** Who has refused a pod. Their words may quote the changed field, and so differ between two versions. */
const REFUSER =
  /admission webhook "[^"]*"|calling webhook "[^"]*"|ValidatingAdmissionPolicy '[^']*'|violates PodSecurity/;
const PREAMBLE = /^.*? error when creating "STDIN": (pods "[^"]*" is forbidden: )?/;
const MISSING = /no (PriorityClass) with name (\S+) was found|(serviceaccount|RuntimeClass) "([^"]+)" not found/;

/** Dry-runs one new pod of each changed template. Much that admission refuses in a pod passes in its workload. */
export async function verifyPods(
  results: readonly DryRunResult[],
  kubectl: Kubectl,
  dryRun: DryRun,
): Promise<Verified> {
  const { templates, unseen } = await changedTemplatesOf(results, kubectl);
  const answers = await dryRun.create(templates.map(({ pod }) => pod));
  const refusals = templates.flatMap((template) => {
    const said = answers.get(idOf(template.pod));
    return typeof said === 'string' && !isAdmitted(said) ? [{ template, said }] : [];
  });
  const unasked = refusals.filter(({ said }) => lacksRight(said)).map(({ template }) => template.pod);
  const refused = refusals.filter(({ said }) => !lacksRight(said));
  const oldAnswers = await dryRun.create(refused.flatMap(({ template }) => template.oldPod ?? []));

  const verified: Verified = { failures: [], skipped: [] };
  for (const { template, said } of refused) {
    const { pod, oldPod, result } = template;
    const [list, words] = judge(template, said, oldAnswers.get(idOf(pod))) ?? [];
    const cause = maskedRefusal(said.replace(PREAMBLE, ''), [pod, oldPod], result.memory);
    if (list) verified[list].push({ subject: idOf(result.after), message: `${words}: ${cause}` });
  }
  const untried = (objects: readonly AnyObject[], deed: string) => {
    const namespaces = unique(objects.flatMap(({ metadata }) => metadata.namespace ?? [])).sort();
    const message = `this account may not ${deed} in ${listOf(namespaces)}; docs/verify.md has the rights`;
    if (objects.length > 0) verified.skipped.push({ subject: 'the new pods', message });
  };
  untried(unasked, 'dry-run pods');
  untried(unseen, "list an operator's workloads and pods");
  return verified;
}

/** The API server looks for a pod of the same name only after admission. */
function isAdmitted(answer: Answer): boolean {
  return typeof answer !== 'string' || answer.includes('(AlreadyExists)');
}

function judge(
  { oldPod, running, result }: ChangedTemplate,
  said: string,
  oldAnswer: Answer | undefined,
): [keyof Verified, string] | undefined {
  const excess = excessIn(said);
  if (excess && oldPod && oldAnswer)
    return outgrowsQuota(excess, oldPod, oldAnswer, running)
      ? ['failures', 'its new pods would not fit in the quota, even in place of the old ones']
      : undefined;
  if (said.includes('does not support dry run')) return ['skipped', 'its new pods cannot be tried'];
  if (isAmong(result.alongside, said)) return ['skipped', 'its new pods need an object that comes with the sync'];
  const refuserIn = (words: string) => REFUSER.exec(words)?.[0] ?? words.replace(/\d+/g, '');
  return typeof oldAnswer === 'string' && refuserIn(oldAnswer) === refuserIn(said)
    ? ['skipped', 'its pods are refused without this change too']
    : ['failures', 'the API server would refuse its new pods'];
}

/** Whether a refusal only misses one of these objects. */
function isAmong(objects: readonly AnyObject[], said: string): boolean {
  const [, kind, name] = MISSING.exec(said)?.filter(Boolean) ?? [];
  return objects.some((object) => object.kind.toLowerCase() === kind?.toLowerCase() && object.metadata.name === name);
}
