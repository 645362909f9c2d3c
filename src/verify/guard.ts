import { guardFailureIn } from '../owners/apps.js';
import type { Site } from '../owners/site.js';
import { GUARD_REMEDY } from '../settings/settings.js';
import type { Kubectl } from '../state/live/kubectl.js';
import type { Failure } from './dry-run.js';

/** Without the guard nothing but volumes would be synced. */
export async function verifyGuard(kubectl: Kubectl, { facts }: Site): Promise<Failure[]> {
  const api = await kubectl.raw<{ resources?: { name: string }[] }>(
    '/apis/admissionregistration.k8s.io/v1',
    'look for admission policies',
  );
  const isServed = api.resources?.some(({ name }) => name === 'validatingadmissionpolicies');
  const cause = isServed ? guardFailureIn(facts) : 'the cluster has no ValidatingAdmissionPolicies';
  return cause ? [{ subject: 'guard', message: `it cannot be installed: ${cause}. ${GUARD_REMEDY}` }] : [];
}
