import { resource } from '../../src/engine/testing/index.js';

/** A VerticalPodAutoscaler in mode Off, with advice for one container. */
export function verticalAutoscaler(
  target,
  { name = 'db', kind = 'StatefulSet', container = 'db', namespace, spec, conditions, ...bounds } = {},
) {
  const content = {
    spec: { targetRef: { kind, name }, updatePolicy: { updateMode: 'Off' }, ...spec },
    status: {
      conditions,
      recommendation: { containerRecommendations: [{ containerName: container, target, ...bounds }] },
    },
  };
  return resource('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', name, content, { namespace });
}
