import { digest } from './json.js';

const PLAIN_NAME = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/;

/**
 * Makes any text usable as a file name or a Kubernetes name. A text that has to change also gets a digest, so that two
 * texts never get the same name, even on a file system that ignores case.
 */
export function safeName(text: string, maxLength = 63): string {
  if (text.length <= maxLength && PLAIN_NAME.test(text) && !text.includes('..')) return text;
  const words = text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, maxLength - 9);
  return `${words}-${digest(text, 8)}`.replace(/-+/g, '-').replace(/^-/, '');
}
