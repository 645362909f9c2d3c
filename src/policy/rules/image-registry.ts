import {
  containersOf,
  defineRule,
  formatImage,
  fullRepositoryOf,
  type PolicyOptions,
  parseImage,
  podTemplateOf,
  ROLLING_KINDS,
  WORKLOAD_KINDS,
  type Workload,
} from '../api.js';

export interface ImageRegistryOptions extends PolicyOptions {
  /** A registry, with or without the start of a path: `docker.io`, `quay.io/prometheus`. */
  readonly from: string;
  /** What takes its place. */
  readonly to: string;
}

export const imageRegistry = defineRule<ImageRegistryOptions, Workload>({
  name: 'imageRegistry',
  description: 'Moves the images of each selected workload to another registry. Tags and digests stay.',
  kinds: WORKLOAD_KINDS,
  options: {
    from: { type: 'string', minLength: 1, description: 'A registry, with or without the start of a path.' },
    to: { type: 'string', minLength: 1, description: 'What takes its place.' },
  },
  required: ['from', 'to'],
  validate: (options) =>
    (['from', 'to'] as const)
      .filter((key) => !parseImage(`${bare(options[key])}/path/image`))
      .map((key) => ({
        location: [key],
        message: 'must be a registry, or the start of a repository, such as quay.io/prometheus',
      })),
  behaviour({ from, to }) {
    const [source, target] = [prefixOf(from), prefixOf(to)];
    return {
      defaultKinds: ROLLING_KINDS,
      keepsPlacement: true,
      correct(workload) {
        for (const container of containersOf(podTemplateOf(workload)?.spec)) {
          const image = parseImage(container.image ?? '');
          const repository = image && `${fullRepositoryOf(image.repository)}/`;
          // `to` may lie inside `from`, as quay.io/mirror does in quay.io. An image there must not move again.
          const hasMoved = target.length >= source.length && repository?.startsWith(target);
          if (!image || !repository?.startsWith(source) || hasMoved) continue;
          container.image = formatImage({
            ...image,
            repository: `${bare(to)}/${repository.slice(source.length)}`.slice(0, -1),
          });
        }
      },
    };
  },
});

function bare(prefix: string): string {
  return prefix.replace(/\/+$/, '');
}

/** The full form of a prefix. It ends in a slash, so that `quay.io/prom` does not match `quay.io/prometheus`. */
function prefixOf(written: string): string {
  return fullRepositoryOf(`${bare(written)}/path/image`).slice(0, -'path/image'.length);
}
