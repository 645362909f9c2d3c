const RETRY_MS = 33_000;

const selects = (affinity, { metadata }) =>
  affinity?.requiredDuringSchedulingIgnoredDuringExecution?.some(({ labelSelector }) =>
    Object.entries(labelSelector.matchLabels ?? {}).every(([key, value]) => metadata.labels?.[key] === value),
  );

/**
 * kube-scheduler 1.34 overlooks two ways in which the end of one pod can make room for another: the first has kept the
 * second away, or was the last that the second had to be near. It finds out only when it next tries all waiting pods.
 */
export class Overlooked {
  ends = [];

  constructor(mirror) {
    mirror.on('Pod', (pod, type) => {
      if (type !== 'DELETED' || !pod.spec.nodeName) return;
      this.ends = [...this.recent(), { ended: pod, time: Date.now() }];
    });
  }

  recent() {
    return this.ends.filter(({ time }) => Date.now() - time < RETRY_MS);
  }

  /** Whether the scheduler's verdict on a waiting pod may be out of date. */
  mayInclude(pod) {
    const verdict = pod.status.conditions?.find(({ type }) => type === 'PodScheduled')?.message ?? '';
    return this.recent().some(
      ({ ended }) =>
        ended.metadata.namespace === pod.metadata.namespace &&
        ((verdict.includes('existing pods anti-affinity') && selects(ended.spec.affinity?.podAntiAffinity, pod)) ||
          (verdict.includes('pod affinity') &&
            [ended, pod].every((one) => selects(pod.spec.affinity?.podAffinity, one)))),
    );
  }
}
