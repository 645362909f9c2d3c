import type { Kubectl } from '../../cluster/state/live/kubectl.js';
import { guardFailure, setupFailuresIn } from '../../deliver/owners/setup.js';
import type { Site } from '../../deliver/owners/site.js';
import type { VerifyFailure } from './dry-run.js';

/** The corrections wait for the guard, and under Flux for their account. */
export async function verifySetup(
  kubectl: Kubectl,
  { facts, settings }: Site,
  hasGuard: boolean,
): Promise<VerifyFailure[]> {
  const failures =
    hasGuard && !(await servesAdmissionPolicies(kubectl))
      ? [guardFailure('the cluster has no ValidatingAdmissionPolicies')]
      : setupFailuresIn(facts, { ...settings.gitops, guard: hasGuard });
  return failures.map(({ part, cause, remedy }) => ({
    subject: part,
    message: `it cannot be installed: ${cause}. ${remedy}`,
  }));
}

async function servesAdmissionPolicies(kubectl: Kubectl): Promise<boolean> {
  const { resources = [] } = await kubectl.raw<{ resources?: { name: string }[] }>(
    '/apis/admissionregistration.k8s.io/v1',
    'look for admission policies',
  );
  return resources.some(({ name }) => name === 'validatingadmissionpolicies');
}
