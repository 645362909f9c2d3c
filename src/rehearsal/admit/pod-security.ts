import { missingHardeningOf } from '../../core/kube/hardening.js';
import type { Labels } from '../../core/kube/labels.js';
import type { Container, PodSpec } from '../../core/kube/types.js';
import { containersOf } from '../../core/kube/workloads.js';
import type { Setback } from '../setback.js';
import { notAdmitted } from './refusal.js';

type Context = NonNullable<Container['securityContext']> & { appArmorProfile?: { type: string } };

/** What a level forbids, and how to tell that a pod has it. */
type Ban = [forbidden: string, isIn: (pod: PodSpec, containers: readonly Context[]) => unknown];

const words = (text: string) => new Set(text.split(/\s+/));

const USUAL_CAPABILITIES =
  words(`AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID
  SETPCAP SETUID SYS_CHROOT`);
const SAFE_SYSCTL =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|keepalive_(time|intvl|probes)|fin_timeout|[rw]mem)))$/;
const SAFE_SELINUX_TYPE = /^(container(_init|_kvm|_engine)?_t)?$/;
const RESTRICTED_VOLUME_KEYS = words(
  'name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret',
);

const withPod = (pod: PodSpec, containers: readonly Context[]): Context[] => [pod.securityContext ?? {}, ...containers];

const BASELINE: Ban[] = [
  ["the node's own network or processes", ({ hostNetwork, hostPID, hostIPC }) => hostNetwork || hostPID || hostIPC],
  [
    'privileged containers',
    (pod, all) => withPod(pod, all).some((one) => one.privileged || one.windowsOptions?.hostProcess),
  ],
  [
    'added capabilities',
    (_, all) => all.some((one) => one.capabilities?.add?.some((name) => !USUAL_CAPABILITIES.has(name))),
  ],
  ['hostPath volumes', ({ volumes }) => volumes?.some(({ hostPath }) => hostPath)],
  ['host ports', (pod) => containersOf(pod).some(({ ports }) => ports?.some(({ hostPort }) => hostPort))],
  [
    'unconfined seccomp and AppArmor profiles',
    (pod, all) =>
      withPod(pod, all).some((one) => [one.seccompProfile?.type, one.appArmorProfile?.type].includes('Unconfined')),
  ],
  [
    'other SELinux users, roles and types',
    (pod, all) =>
      withPod(pod, all).some(
        ({ seLinuxOptions: { user, role, type } = {} }) => user || role || !SAFE_SELINUX_TYPE.test(type ?? ''),
      ),
  ],
  ['an unmasked /proc', (_, all) => all.some(({ procMount }) => procMount === 'Unmasked')],
  ['unsafe sysctls', ({ securityContext }) => securityContext?.sysctls?.some(({ name }) => !SAFE_SYSCTL.test(name))],
];

const RESTRICTED: Ban[] = [
  ...BASELINE,
  [
    'such volumes',
    ({ volumes }) =>
      volumes?.some((volume) =>
        Object.entries(volume).some(([key, value]) => value && !RESTRICTED_VOLUME_KEYS.has(key)),
      ),
  ],
  ['runAsUser: 0', (pod, all) => withPod(pod, all).some(({ runAsUser }) => runAsUser === 0)],
  [
    'added capabilities other than NET_BIND_SERVICE',
    (_, all) => all.some(({ capabilities }) => capabilities?.add?.some((name) => name !== 'NET_BIND_SERVICE')),
  ],
];

/** Checks a pod against the latest version of the level that its namespace enforces. */
export function podSecurityRefusal(pod: PodSpec, namespaceLabels: Labels | undefined): Setback | undefined {
  const level = namespaceLabels?.['pod-security.kubernetes.io/enforce'];
  if (level === undefined || level === 'privileged') return undefined;
  const containers = containersOf(pod).map(({ securityContext }) => securityContext ?? {});
  const missing = level === 'baseline' ? undefined : missingHardeningOf(pod);
  const [forbidden = missing && `containers without ${missing}`] =
    (level === 'baseline' ? BASELINE : RESTRICTED).find(([, isIn]) => isIn(pod, containers)) ?? [];
  return forbidden === undefined
    ? undefined
    : notAdmitted(
        `its namespace enforces the Pod Security level ${level}, which forbids ${forbidden}`,
        "Make the pod meet that level, or lower the namespace's label pod-security.kubernetes.io/enforce.",
      );
}
