import { definePolicy } from 'trueup';

export default definePolicy({
  name: 'time-to-flush',
  match: { kinds: ['StatefulSet'], namespaces: ['billing'] },
  correct(statefulSet) {
    const pod = statefulSet.spec.template.spec;
    pod.terminationGracePeriodSeconds = Math.max(pod.terminationGracePeriodSeconds ?? 30, 120);
  },
});
