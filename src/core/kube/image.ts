import { picomatch } from '../base/libraries.js';

export interface ImageReference {
  /** The image without tag and digest, such as `registry.example.com:5000/team/db`. */
  readonly repository: string;
  readonly tag?: string;
  readonly digest?: string;
}

const HOST = /^([a-zA-Z0-9]+((\.|-+)[a-zA-Z0-9]+)*|\[[0-9a-fA-F:]+\])(:\d+)?$/;
const PATH_PART = /^[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^[a-z0-9]+([+._-][a-z0-9]+)*:[0-9a-fA-F]{32,}$/;

/** Undefined if the text is not an image reference. */
export function parseImage(image: string): ImageReference | undefined {
  const [named = '', digest, extra] = image.split('@');
  // A colon before the last slash belongs to the registry's port.
  const colon = named.indexOf(':', named.lastIndexOf('/') + 1);
  const [repository, tag] = colon < 0 ? [named] : [named.slice(0, colon), named.slice(colon + 1)];
  const parts = repository.split('/');
  const isValid =
    extra === undefined &&
    parts.every((part, i) => PATH_PART.test(part) || (i === 0 && parts.length > 1 && HOST.test(part))) &&
    (tag === undefined || TAG.test(tag)) &&
    (digest === undefined || DIGEST.test(digest));
  return isValid ? { repository, ...(tag && { tag }), ...(digest && { digest }) } : undefined;
}

export function formatImage({ repository, tag, digest }: ImageReference): string {
  return `${repository}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
}

/** A repository's full name, as a container runtime resolves it: `postgres` is `docker.io/library/postgres`. */
export function fullRepositoryOf(repository: string): string {
  const [first = '', ...rest] = repository.split('/');
  const hasRegistry = rest.length > 0 && /[.:]|^localhost$/.test(first);
  if (hasRegistry && !/^((index|registry-1)\.)?docker\.io$/.test(first)) return repository;
  const path = hasRegistry ? rest : [first, ...rest];
  return ['docker.io', ...(path.length === 1 ? ['library'] : []), ...path].join('/');
}

/** Whether a repository fits one of some globs, by its full name or by Docker Hub's short one. */
export function fitsRepository(repository: string, globs: readonly string[]): boolean {
  const full = fullRepositoryOf(repository);
  const names = [repository, full, full.replace(/^docker\.io\/(library\/)?/, '')];
  return names.some((name) => picomatch().isMatch(name, [...globs], { bash: true }));
}
