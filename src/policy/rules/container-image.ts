import {
  type CorrectionContext,
  containersOf,
  defineRule,
  fitsRepository,
  formatImage,
  type KubeObject,
  type PolicyOptions,
  parseImage,
  podTemplateOf,
  ROLLING_KINDS,
  type Violation,
  WORKLOAD_KINDS,
  type Workload,
} from '../api.js';
import { checkLabels } from './label-options.js';

export interface ContainerImageOptions extends PolicyOptions {
  /** A regular or init container, by name. */
  readonly container: string;
  /** The whole image. Give this or `tag`. */
  readonly image?: string;
  /** A tag for the repository that each workload already uses. An image that is pinned by digest is held. */
  readonly tag?: string;
  /** Globs of the repositories that it may touch. Two charts may give different sidecars one name. */
  readonly images?: readonly string[];
  /** Set on the workload's own metadata, together with the image. */
  readonly labels?: Readonly<Record<string, string>>;
}

export const containerImage = defineRule<ContainerImageOptions, Workload>({
  name: 'containerImage',
  description: 'Sets the image of one container in each selected workload.',
  kinds: WORKLOAD_KINDS,
  options: {
    container: { type: 'string', minLength: 1, description: 'A regular or init container, by name.' },
    image: { type: 'string', description: 'The whole image. Give this or tag.' },
    tag: { type: 'string', description: 'A tag for the repository that each workload already uses.' },
    images: {
      type: 'array',
      minItems: 1,
      items: { type: 'string', minLength: 1 },
      description: 'Globs of the repositories that it may touch.',
    },
    labels: {
      type: 'object',
      additionalProperties: { type: 'string' },
      description: "For the workload's own metadata.",
    },
  },
  required: ['container'],
  validate({ image, tag, labels }) {
    const violations: Violation[] = [];
    if ((image === undefined) === (tag === undefined))
      violations.push({ location: [], message: 'give either image or tag' });
    if (image !== undefined && !parseImage(image))
      violations.push({ location: ['image'], message: 'is not an image reference' });
    if (tag !== undefined && !parseImage(`image:${tag}`)?.tag)
      violations.push({ location: ['tag'], message: 'is not an image tag' });
    return [...violations, ...checkLabels('labels', labels)];
  },
  behaviour: (options) => ({
    defaultKinds: ROLLING_KINDS,
    keepsPlacement: true,
    correct: (workload, _cluster, context) => setImage(workload, options, context),
  }),
});

export function setImage(
  workload: KubeObject,
  options: Omit<ContainerImageOptions, 'name'>,
  context: CorrectionContext,
) {
  const containers = containersOf(podTemplateOf(workload)?.spec);
  const container = containers.find(({ name }) => name === options.container);
  if (!container) {
    return context.lacks(
      `It has no container "${options.container}", only ${containers.map(({ name }) => name).join(', ')}.`,
    );
  }
  const current = parseImage(container.image ?? '');
  // A container that already has the wanted image stays selected, even if that image does not fit `images`.
  if (options.images && container.image !== options.image && !fitsRepository(current?.repository ?? '', options.images))
    return context.skip(`the image of "${container.name}" does not fit images`);
  if (options.image) {
    container.image = options.image;
  } else {
    if (!current)
      return context.report(`The image of "${container.name}" is not an image reference, so it has no tag to set.`);
    const wanted = parseImage(`${current.repository}:${options.tag}`) ?? current;
    if (current.digest && !wanted.digest && current.tag !== wanted.tag) {
      context.hold(
        'Its image is pinned by digest, and a bare tag would unpin it. Give the policy tag@sha256:… or a whole image.',
      );
    }
    if (wanted.digest || current.tag !== wanted.tag) container.image = formatImage(wanted);
  }
  if (options.labels) workload.metadata.labels = { ...workload.metadata.labels, ...options.labels };
}
